# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A profiler and its work run in one cgroup, so that the CPU time of both can be read.

CGROUP=/sys/fs/cgroup/lockcon-bench

# In microseconds.
cpu_time() { awk '$1 == "usage_usec" { print $2 }' $CGROUP/cpu.stat; }
