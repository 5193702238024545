# SPDX-License-Identifier: GPL-2.0
# Example alerts on the metrics of "lockstat stats --prometheus" and "lockstat catch --prometheus".
# Copy this file, and fit the thresholds to your machines.
groups:
  - name: lockcon
    rules:
      - alert: LockconLongLockWait
        expr: increase(lockcon_long_waits_total{class="lock",over_seconds="1"}[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "A wait for a lock ({{ $labels.type }}) took over 1 s"

      - alert: LockconFrequentLockWaits
        expr: >
          sum without (type) (rate(lockcon_long_waits_total{class="lock",over_seconds="0.1"}[5m]))
          > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "More than one wait for a lock each second takes over 100 ms"

      - alert: LockconLongGracePeriod
        expr: increase(lockcon_long_waits_total{class="grace",over_seconds="10"}[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "A wait for a grace period ({{ $labels.type }}) took over 10 s"

      # The counters have a wait only once it has ended.
      - alert: LockconWaitNotEnding
        expr: lockcon_longest_waiting_seconds > 60
        labels:
          severity: critical
        annotations:
          summary: "A wait has lasted over a minute; run 'lockstat waiting'"

      # In these two cases, the alerts above cannot fire.
      - alert: LockconCountersStopped
        expr: lockcon_enabled == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "lockcon is not counting; run 'lockstat check'"

      - alert: LockconMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?lockcon(-catch)?[.]prom"} > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "lockcon's metrics are old; run 'systemctl status lockstat-*'"

      # On average, more than one of the cgroup's tasks is held up by one kind of root.
      - alert: LockconServiceStalled
        expr: rate(lockcon_stalled_seconds_total[5m]) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cgroup }} is held up by {{ $labels.root }}"
          description: "Run 'lockstat explain --since 10min -G {{ $labels.cgroup }}'"

      - alert: LockconDeadlock
        expr: rate(lockcon_stalled_seconds_total{root="deadlock"}[2m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Tasks of {{ $labels.cgroup }} are in a deadlock; run 'lockstat waiting'"
