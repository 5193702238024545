#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Which hooks lockcon uses, and what only the kernel patch offers.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

# Reads without a fork, so that little else is counted.
read_own() { read -r acquires waits time <"${1:-/proc/self/lockstat}"; }

# Only the patch's hooks count in /proc/PID/lockstat, and only the others show in ftrace.
says_which()
{
	local acquires=0 before hooks=ftrace idle waits time

	idle=$(hooks)
	set_param acquires 1
	! kernel_has_patch || read_own
	before=$acquires
	echo acquire mutex_lock count=1000 >$RUN
	! kernel_has_patch || read_own
	if ((acquires > before)); then
		hooks='patch'
		expect_eq "the functions that ftrace hooks" "$(hooks)" "$idle"
	else
		expect_range "the functions that ftrace hooks" "$(hooks)" $((idle + 1))
	fi
	expect_eq "the hooks" "$(awk '$1 == "hooks" { print $2 }' $STATS)" $hooks
}

task_acquires()
{
	local acquires before waits time

	read_own
	before=$acquires
	echo acquire mutex_lock count=1000000 >$RUN
	read_own
	expect_eq "acquisitions while nothing counts" $((acquires - before)) 0

	set_param acquires 1
	read_own "/proc/self/task/$BASHPID/lockstat"
	before=$acquires
	echo acquire mutex_lock count=100000 >$RUN
	read_own "/proc/self/task/$BASHPID/lockstat"
	expect_range "acquisitions" $((acquires - before)) 100000 100500
	expect_range "those of a new child" "$(cut -d' ' -f1 /proc/self/lockstat)" 1 50000
}

task_waits()
{
	local acquires before waits time

	exec 4<>$RUN
	read_own
	before=("$waits" "$time")
	echo wait semaphore count=20 hold=20000 >&4
	read_own
	echo "pid=$BASHPID $(cat <&4)" >reply
	read_truth reply
	expect_range "waits" $((waits - before[0])) 20 60
	expect_waited "their time" $((time - before[1]))
}

# The threads have exited, and their process is a zombie.
process_sums_threads()
{
	local acquires leader waits time pid

	set_param acquires 1
	sh -c 'contend mmap 2 1 & echo $! >pid; exec sleep 30' &
	await test -s pid
	pid=$(<pid)
	await grep -q '^State:.Z' "/proc/$pid/status"
	read_own "/proc/$pid/task/$pid/lockstat"
	leader=$acquires
	read_own "/proc/$pid/lockstat"
	expect_range "the process's acquisitions" "$acquires" $((leader + 1000))
}

access()
{
	as_nobody cat /proc/self/lockstat | grep -Ex '[0-9]+ [0-9]+ [0-9]+'
	expect_refusal 'Permission denied' as_nobody cat /proc/1/lockstat
	# An open file is no way round that.
	expect_refusal 'Permission denied' as_nobody cat </proc/1/lockstat
	expect_refusal 'Permission denied' as_nobody cat </proc/1/task/1/lockstat
}

inlined_reader()
{
	perf_stat -e "lockcon/lock_acquires,kinds=$(kind_mask pcpu-sem)/" \
		traffic hold pcpu_write count=100000 hold=0
	expect_range "percpu_down_read() calls" "${count[0]}" 100000 100500
}

# A fork takes perf's own locks, while perf is moving the event that samples them.
perf_reenters()
{
	local before

	snapshot
	before=$(field loss recursion)
	perf record -o perf.data -q -B -N --no-bpf-event -m 8 -c 1 -g -e lock-acquires \
		sh -c 'for i in 1 2 3 4 5 6; do /bin/true & done; wait'
	snapshot
	note "$(($(field loss recursion) - before)) dropped by the guard," \
		"$(field loss sample) by perf's"
	expect_range "samples" "$(perf script -i perf.data -F tid | grep -c .)" 100
	! has_lockdep || grep -E '^ *debug_locks: +1$' /proc/lockdep_stats
}

# The kernel's own overflow handlers seldom take a lock, so this one always does.
guard_counts()
{
	local before

	snapshot
	before=$(field loss recursion)
	run_traffic reenter "$(</sys/bus/event_source/devices/lockcon/type)" count=1000
	snapshot
	expect_range "overflows" "${truth[count]}" 1000 2000
	expect_range "the guard's drops" $(($(field loss recursion) - before)) "${truth[count]}" \
		$((truth[count] + 20))
}

from_boot()
{
	local acquires waits time

	read_own /proc/1/lockstat
	expect_range "the acquisitions of init" "$acquires" 1000
}

add_patch_case() { add_case_if is_patched "the patch's hooks" "$@"; }

# ext4 has an inlined unlock, and so calls the patch's thunk.
in_tree_modules()
{
	modprobe --dump-modversions "$(modinfo -n ext4)" >versions
	grep -w lock_hook_released_thunk versions
	modprobe ext4
	grep -w ext4 /proc/filesystems
}

add_case "stats says which hooks it has" says_which
long add_case "sampling every acquisition of a fork-heavy load" perf_reenters
add_case "a lock that perf takes inside the hook is dropped, and counted" guard_counts
add_patch_case "a task's acquisitions in /proc" task_acquires
add_patch_case "a task's waits in /proc" task_waits
add_patch_case "a process's file sums its threads" process_sums_threads
add_case_if kernel_has_patch "a patched kernel" "only who may trace a task reads its file" access
add_patch_case "an inlined lock function is counted" inlined_reader
add_case_if 'grep -q lockcon.acquires=1 /proc/cmdline' "lockcon.acquires=1 at boot" \
	"counting from boot" from_boot
add_case_if 'kernel_has_patch && modinfo -n ext4 &>/dev/null' "the patch, and ext4 as a module" \
	"the kernel's own modules load under MODVERSIONS" in_tree_modules
run_cases "$@"
