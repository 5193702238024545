#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Waits in the stats file, against what the waiter and the holder measured.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# expect_truth [PREFIX]: col[] has the waits of truth[], and no others.
expect_truth()
{
	local what

	expect_eq contended "${col[contended]}" "${truth[count]}"
	expect_eq failed "${col[failed]}" "${truth[failed]}"
	for what in total min max; do
		expect_range "wait_$what" "${col[$what]}" \
			"${truth[${1:-}${what}_lo]}" "${truth[${1:-}${what}_hi]}"
	done
}

# For a row that has the rest of the machine's waits too.
expect_at_least_truth()
{
	expect_range "contended in '${col[line]}'" "${col[contended]}" "${truth[count]}"
	expect_range "failed in '${col[line]}'" "${col[failed]}" "${truth[failed]}"
	expect_range "wait_total in '${col[line]}'" "${col[total]}" "${truth[total_lo]}"
	expect_range "wait_max in '${col[line]}'" "${col[max]}" "${truth[max_lo]}"
	expect_range "wait_min in '${col[line]}'" "${col[min]}" 0 "${truth[min_hi]}"
}

# known_waits WAY [KEY=VALUE...]
known_waits()
{
	run_traffic wait "$@" count=10 step=300
	snapshot
	read_row "^total locks "
	expect_at_least_truth
	read_row "^type $(way_type "$1") "
	expect_at_least_truth
	task_row "${truth[pid]}"
	expect_at_least_truth
	lock_row "$1"
	expect_truth
	# Whoever releases a sleeping lock may wait for its inner one in earnest.
	[[ $(way_type "$1") != rwlock:* ]] ||
		expect_eq "rows for the lock and its parts" \
			"$(grep -c "^lock .* traffic_rwlock[+ ]" stats)" 1
}

each_type()
{
	known_waits "$1"
	expect_match caller "${col[caller]}" "^traffic_wait_$1(\$|[+])"
	case $(way_type "$1") in
	spinlock | rwlock:?)	expect_eq wait_spin "${col[spin]}" "${col[total]}" ;;
	semaphore | pcpu-sem:?)	expect_eq wait_spin "${col[spin]}" 0 ;;
	esac
}

signal_ends_wait()
{
	known_waits "$1" fail=1
	expect_eq failed "${col[failed]}" 10
}

timeouts()
{
	run_traffic acquire down_expired count=5000
	snapshot
	read_row "^lock [0-9]+ semaphore traffic_empty "
	expect_eq "the lock's waits" "${col[contended]} ${col[failed]}" "5000 5000"
	read_row "^type semaphore "
	expect_eq "the type's waits" "${col[contended]} ${col[failed]}" "5000 5000"
	task_row "${truth[pid]}"
	expect_eq "the task's failed waits" "${col[failed]}" 5000
}

# Each needless wakeup makes a mutex's waiter spin, and report a begin, again.
repeated_begins()
{
	known_waits mutex wakes=3
	is_rt || expect_range wait_spin "${col[spin]}" 1 $((col[total] - 10 * 2000000))
}

migration()
{
	known_waits "$1" migrate=1
	expect_eq migrations "${truth[migrations]}" 10
}

# in_interrupt CONTEXT
in_interrupt()
{
	run_traffic wait raw_spinlock count=10 hold=20000 context="$1"
	snapshot
	lock_row raw_spinlock
	expect_truth
	task_row "$1"
	expect_at_least_truth
	expect_eq "tasks charged with as much" "$(awk -v pid="${truth[pid]}" \
		-v lo="${truth[total_lo]}" '$1 == "task" && $3 == pid && $8 >= lo' stats)" ""
}

nesting()
{
	run_traffic wait raw_spinlock count=10 hold=5000 nest=1
	snapshot
	lock_row nested
	expect_truth nested_
	task_row hardirq
	expect_range "the interrupts' time" "${col[total]}" "${truth[nested_total_lo]}"
	lock_row raw_spinlock
	expect_eq "outer waits" "${col[contended]}" 10
	# Interrupts are on, so others may wait inside too. All are in their rows.
	expect_range "the outer waits' own time" "${col[total]}" \
		$((truth[total_lo] - $(awk '$1 == "task" && $2 ~ /irq$/ { ns += $8 }
			END { printf "%.0f", ns }' stats))) \
		$((truth[total_hi] - truth[nested_total_lo]))
}

load_in_mid_wait()
{
	unload
	park "$1"
	load
	unpark
	snapshot
	expect_eq "rows for half a wait" "$(grep " $(way_lock "$1") " stats || true)" ""
	expect_range no_begin "$(field loss no_begin)" 1
	known_waits "$1"
}

# The hook's return comes long after the tracker has forgotten the wait.
restart_in_mid_wait()
{
	park rwsem_write
	set_param enable 0
	set_param enable 1
	unpark
	snapshot
	expect_eq "rows for half a wait" "$(grep " traffic_rwsem " stats || true)" ""
	known_waits rwsem_write
}

# 6.1 reports each of these as a wait, and lockdep does that for mutexes.
no_false_contention()
{
	run_traffic acquire percpu_down_write count=20
	run_traffic acquire mutex_lock count=20
	snapshot
	expect_eq "rows for free locks" "$(grep -E ' traffic_(pcpu_sem|mutex) ' stats || true)" ""
}

silent_waits_parameter()
{
	local default=on

	unload
	load
	snapshot
	# Its return probe would spoil stack dumps, or else is too slow.
	if ! is_patched && { kernel_before 6 10 ||
		! grep -qE ' (__pv_queued_spin_lock_slowpath|do_raw_spin_lock)$' /proc/kallsyms; }; then
		default=off
	fi
	expect_eq "the source by default" "$(field source spinlock)" $default
	set_param silent_waits 0
	run_traffic wait spinlock_first count=5
	run_traffic wait raw_spinlock count=3
	snapshot
	expect_eq "the source" "$(field source spinlock)" off
	lock_row raw_spinlock
	expect_eq "the waits that queued" "${col[contended]}" 3
}

in_flight()
{
	local line so_far

	park "$1"
	sleep 0.2
	snapshot
	line=$(tr -s ' ' <stats | grep "^waiting $(way_type "$1") $parked $(way_lock "$1") ") ||
		fail "no waiting line among: $(grep ^waiting stats)"
	so_far=${line##* }
	unpark
	expect_range "the wait so far" "$so_far" 200000000 "${truth[total_hi]}"
	snapshot
	! grep "^waiting [^ ]* *$parked " stats || fail "a finished wait is still in flight"
	lock_row "$1"
	expect_truth
}

for way in $(ways) spinlock_first; do
	add_case "$way: count, time and caller" each_type "$way"
done
is_rt || add_case "an rwlock's inner spinlock folds into it" known_waits rwlock_queue
for way in mutex rwsem_read semaphore rt_mutex; do
	add_case "$way: a signal makes a failed wait" signal_ends_wait $way
done
add_case "a timeout makes a failed wait" timeouts
add_case "a mutex's repeated begins are one wait" repeated_begins
for way in mutex rwsem_write; do
	add_case "$way: a wait ends on another CPU" migration $way
	add_case "$way: a wait in flight is shown" in_flight $way
done
add_case "a softirq's wait is not its task's" in_interrupt softirq
add_case "a hardirq's wait is not its task's" in_interrupt hardirq
add_case "a nested wait is taken out of the outer one" nesting
add_module_case "loading in mid-wait counts a loss, not a wait" load_in_mid_wait semaphore
add_case "restarting in mid-wait counts no half of it" restart_in_mid_wait
add_case "a free lock is no wait" no_false_contention
add_module_case "silent_waits chooses whether the first waiter is seen" silent_waits_parameter

run_cases "$@"
