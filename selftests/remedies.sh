#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each remedy is given for its stall, and following it helps. The tasks time their own calls.
# shellcheck source=selftests/disk.sh
. "$(dirname "$0")/disk.sh"

LIMITED=/sys/fs/cgroup/lockcon-limited

# try TASK STALL [ARGUMENT]: sets $slow to the nanoseconds of TASK's slow calls. If $per_process
# is 1, that is the mean over the processes that made any.
try()
{
	mkdir -p slow
	# With more busy CPUs than its host has, a guest makes slow calls whatever the remedy.
	taskset 3 lockstat record -q env -C slow stall "${@:2}" >truth
	explain_capture
	slow=$(awk -v task="$1" -v mean="${per_process:-0}" '
		$1 == task { sum += $3; nr += !seen[$4]++ }
		END { printf "%.0f", mean && nr ? sum / nr : sum }' truth)
}

# before REMEDY TASK STALL [ARGUMENT]
before()
{
	remedy=$1
	try "${@:2}"
	expect_remedies "$remedy"
	slow_before=$slow
}

# after TASK STALL [ARGUMENT]
after()
{
	try "$@"
	note "slow calls: $((slow_before / 1000000)) ms before, and $((slow / 1000000)) ms after"
	expect_range "the time in slow calls" "$slow" 0 $((slow_before / 3))
	expect_remedies ""
}

limit()
{
	echo "+${1%.*}" >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $LIMITED
	echo "$2" >"$LIMITED/$1"
}

thaw()
{
	make_disk
	mount_disk
	fsfreeze -f slow
	afterwards sh -c "fsfreeze -u $PWD/slow 2>/dev/null || true"
	touch slow/new &
	await is_waiting $!
	lockstat record -q -p $! sleep 1
	explain_capture
	expect_remedies thaw
	grep "remedy .*frozen" screen
	is_waiting $!
	fsfreeze -u slow
	await test -e slow/new
}

# The load runs for a fixed time, so with the remedy it gets through several times as many servers.
descriptor_table()
{
	local per_process=1

	before grow_descriptor_table opener descriptor_table
	after opener descriptor_table grown
}

busy_disk()
{
	make_disk
	mount_disk
	delay 0 100
	before move_off_busy_disk logger busy_journal
	: >log
	after logger busy_journal "$PWD/log"
}

memory_high()
{
	limit memory.high 16M
	before raise_memory_high grower over_memory_high $LIMITED/cgroup.procs
	limit memory.high 64M
	after grower over_memory_high $LIMITED/cgroup.procs
}

cpu_quota()
{
	limit cpu.max '5000 100000'
	before raise_cpu_max creator throttled_lister $LIMITED/cgroup.procs
	limit cpu.max max
	after creator throttled_lister $LIMITED/cgroup.procs
}

# The holder is in a timed delay, as it would be above memory.high, but for another reason.
unknown_stall()
{
	local waiter

	start_recording
	start first ap
	await is_parked
	queue second a
	waiter=$!
	sleep 1
	echo N >$PARKED
	finish $waiter
	expect_chain '.lock.name == "traffic_chain_a"' "holder:first wait:delay delay"
	expect_remedies ""
}

add_case "a stall that is not a known one gets no remedy" unknown_stall
disk_case "thaw the filesystem" thaw
# Under lockdep, many calls are slow that wait for nothing.
long add_case_if '! has_lockdep' "a kernel without lockdep" "grow the descriptor table" \
	descriptor_table
long disk_case "move the log off the busy disk" busy_disk
long add_case_if 'grep -qw memory /sys/fs/cgroup/cgroup.controllers' "the memory controller" \
	"raise memory.high" memory_high
# From 6.18, a task is throttled only as it leaves the kernel.
long add_case_if "kernel_before 6 18 && ! has_lockdep && has_kprobes" \
	"a kernel before 6.18, with kprobes and without lockdep" "raise cpu.max" cpu_quota
run_cases "$@"
