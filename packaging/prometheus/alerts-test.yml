# SPDX-License-Identifier: GPL-2.0
# Run with: promtool test rules alerts-test.yml
rule_files:
  - alerts.yml
evaluation_interval: 1m

tests:
  # One lock wait of over 1 s, at minute 6. A reset, a shorter wait and a grace period of that
  # length raise nothing.
  - interval: 1m
    input_series:
      - series: lockcon_long_waits_total{class="lock",type="mutex",over_seconds="1"}
        values: 0x5 1x30
      - series: lockcon_long_waits_total{class="lock",type="rwsem:W",over_seconds="1"}
        values: 7x5 0x30
      - series: lockcon_long_waits_total{class="lock",type="rwsem:R",over_seconds="0.1"}
        values: 0x5 1x30
      - series: lockcon_long_waits_total{class="grace",type="rcu",over_seconds="1"}
        values: 0x5 1x30
      - series: lockcon_long_waits_total{class="grace",type="srcu",over_seconds="10"}
        values: 0x19 1x16
    alert_rule_test:
      - {alertname: LockconLongLockWait, eval_time: 5m, exp_alerts: []}
      - alertname: LockconLongLockWait
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, class: lock, type: mutex, over_seconds: "1"}
            exp_annotations:
              summary: "A wait for a lock (mutex) took over 1 s"
      - {alertname: LockconLongLockWait, eval_time: 21m, exp_alerts: []}
      - {alertname: LockconLongGracePeriod, eval_time: 7m, exp_alerts: []}
      - alertname: LockconLongGracePeriod
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, class: grace, type: srcu, over_seconds: "10"}
            exp_annotations:
              summary: "A wait for a grace period (srcu) took over 10 s"

  # The types of one target add up, and different targets do not.
  - interval: 1m
    input_series:
      - series: lockcon_long_waits_total{job="a",class="lock",type="mutex",over_seconds="0.1"}
        values: 0+40x20
      - series: lockcon_long_waits_total{job="a",class="lock",type="rwsem:R",over_seconds="0.1"}
        values: 0+40x20
      - series: lockcon_long_waits_total{job="b",class="lock",type="mutex",over_seconds="0.1"}
        values: 0+40x20
    alert_rule_test:
      - {alertname: LockconFrequentLockWaits, eval_time: 9m, exp_alerts: []}
      - alertname: LockconFrequentLockWaits
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, class: lock, over_seconds: "0.1"}
            exp_annotations:
              summary: "More than one wait for a lock each second takes over 100 ms"

  - interval: 1m
    input_series:
      - series: lockcon_longest_waiting_seconds
        values: 0 30 90 0
    alert_rule_test:
      - {alertname: LockconWaitNotEnding, eval_time: 1m, exp_alerts: []}
      - alertname: LockconWaitNotEnding
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "A wait has lasted over a minute; run 'lockstat waiting'"
      - {alertname: LockconWaitNotEnding, eval_time: 3m, exp_alerts: []}

  # At minute 15, the counters stop and the textfile is written for the last time.
  - interval: 1m
    input_series:
      - series: lockcon_enabled
        values: 1x14 0x15
      - series: node_textfile_mtime_seconds{file="/textfiles/lockcon.prom"}
        values: 0+60x14 900x15
      - series: node_textfile_mtime_seconds{file="/textfiles/other.prom"}
        values: 0x30
    alert_rule_test:
      - {alertname: LockconCountersStopped, eval_time: 20m, exp_alerts: []}
      - alertname: LockconCountersStopped
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "lockcon is not counting; run 'lockstat check'"
      - {alertname: LockconMetricsStale, eval_time: 22m, exp_alerts: []}
      - alertname: LockconMetricsStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, file: /textfiles/lockcon.prom}
            exp_annotations:
              summary: "lockcon's metrics are old; run 'systemctl status lockstat-*'"

  # From minute 5, two tasks of one service are held up. A quarter of a task is too little.
  - interval: 1m
    input_series:
      - series: lockcon_stalled_seconds_total{cgroup="/db.service",root="io"}
        values: 0x5 120+120x20
      - series: lockcon_stalled_seconds_total{cgroup="/web.service",root="io"}
        values: 0+15x26
      - series: lockcon_stalled_seconds_total{cgroup="/web.service",root="deadlock"}
        values: 0x18 30+30x7
    alert_rule_test:
      - {alertname: LockconServiceStalled, eval_time: 10m, exp_alerts: []}
      - alertname: LockconServiceStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, cgroup: /db.service, root: io}
            exp_annotations:
              summary: "/db.service is held up by io"
              description: "Run 'lockstat explain --since 10min -G /db.service'"
      - {alertname: LockconDeadlock, eval_time: 16m, exp_alerts: []}
      - alertname: LockconDeadlock
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: critical, cgroup: /web.service, root: deadlock}
            exp_annotations:
              summary: "Tasks of /web.service are in a deadlock; run 'lockstat waiting'"
