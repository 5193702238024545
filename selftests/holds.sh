#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Acquisitions and hold times.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

LAST_PID=/proc/sys/kernel/ns_last_pid
HOLDS=(--hold "${CSV[@]}" -F 'acquired,hold_total,hold_max,avg_hold,contended,wait_total')

# known_holds WAY [OPTION...]
known_holds()
{
	local least=50

	lockstat -a "${HOLDS[@]}" traffic hold "$@" count=50 hold=5000 >reply 2>said
	cat said
	read_truth reply
	# A holder that is preempted as it calls the lock function, and then sleeps, is a loss.
	[[ $* != *asleep* || ! $(<said) =~ \ hold=([0-9]+) ]] ||
		least=$((BASH_REMATCH[1] < 5 ? 50 - BASH_REMATCH[1] : 45))
	# The locks inside a lock have the same caller, and come later.
	sed -i -n "/, traffic_hold_$1+/ { p; q }" report
	find_row ", traffic_hold_$1\+0x[0-9a-f]+\$"
	expect_range "the holds" "${row[0]}" $least 50
	expect_near "the total" "${row[1]}" $((truth[total_lo] * row[0] / 50)) 5
	expect_range "the longest" "${row[2]}" 5000000 "${row[1]}"
	expect_eq "the mean" "${row[3]}" $((row[1] / row[0]))
}

crossed()
{
	lockstat -l "${HOLDS[@]}" traffic hold crossed count=20 hold=5000 >reply
	read_truth reply
	expect_waits ', traffic_mutex, ' 20
	expect_near "the first lock's time" "${row[1]}" "${truth[total_lo]}" 5
	expect_waits ', traffic_rwsem, ' 20
	expect_near "the second's" "${row[1]}" "${truth[total_hi]}" 5
}

# The waiter lets go at once.
waits_are_no_holds()
{
	lockstat "${HOLDS[@]}" traffic wait "$1" count=20 hold=20000 >reply
	read_truth reply
	expect_waits "$(way_type "$1"), traffic_wait_$1\+" 20
	expect_eq "the waits" "${row[4]}" 20
	expect_range "their time" "${row[5]}" "${truth[total_lo]}" "${truth[total_hi]}"
	expect_range "the time held" "${row[1]}" 1 $((truth[total_hi] - truth[total_lo]))
}

failed_waits()
{
	lockstat "${HOLDS[@]}" traffic wait mutex count=5 fail=1 >reply
	expect_waits "$MUTEX, traffic_wait_interruptible_mutex\+" 0
	expect_eq "the waits" "${row[4]}" 5
}

many()
{
	lockstat -l "${HOLDS[@]}" traffic acquire mutex_lock count=100000 >reply
	expect_waits ', traffic_mutex, ' 100000
}

# nested LOCK DEPTH
nested()
{
	lockstat "${HOLDS[@]}" traffic hold "nested_$1" count="$2" hold=40000 >reply
	read_truth reply
	sed -i -n "/, traffic_nest_$1+/ p" report
	expect_eq "the holds" "$(awk -F, '$2 > 1e6 { sum += $1 } END { print sum }' report)" "$2"
	expect_range "their time" "$(total_wait .)" $((truth[total_lo] * 99 / 100)) \
		$((truth[total_hi] * 101 / 100))
}

now_ns() { echo $((${EPOCHREALTIME/./} * 1000)); }

# handed_over LOCK: one process takes it and exits, and half a second later another releases it.
handed_over()
{
	local start

	start=$(now_ns)
	# The shell releases it. A new process might get the first one's task_struct.
	lockstat "${HOLDS[@]}" sh -c "traffic hold keep_$1; sleep 0.5; echo hold give_$1 >$RUN" >reply
	expect_waits ":W, traffic_keep_$1\+" 1
	expect_range "the hold" "${row[1]}" 500000000 $(($(now_ns) - start))
}

# order COMMAND: this very shell gives it, and so is the task that takes or releases a lock.
order() { echo "$*" >$RUN; }

# The holder is the task that took the lock.
taker_is_charged()
{
	local taker=$BASHPID

	start_reader -a -t -L traffic_pcpu_sem -Y pcpu-sem "${HOLDS[@]}"
	order hold keep_pcpu
	traffic hold give_pcpu >reply
	stop_reader $reader
	expect_waits ", $taker, " 1
	no_row ', traffic$'
}

# The taker exits, and another task gets its pid before the lock is released.
pid_reused()
{
	local taker

	start_reader -a -t -L traffic_pcpu_sem -Y pcpu-sem "${HOLDS[@]}" 2>footer
	traffic hold keep_pcpu >reply &
	taker=$!
	wait $taker
	# A kernel thread may get the pid first.
	for _ in 1 2 3; do
		echo $((taker - 1)) >$LAST_PID
		sleep 60 &
		[ $! != $taker ] || break
	done
	traffic hold give_pcpu >reply
	stop_reader $reader
	[ -e /proc/$taker ] || fail "no task has reused the pid"
	no_row ", $taker, "
	grep hold footer || fail "the hold is in no loss"
}

# trylock_after_handing_over LOCK TRYLOCK: the second unlock must not end the first hold.
trylock_after_handing_over()
{
	local start handed

	start_reader -a -l -L traffic_rwsem "${HOLDS[@]}" 2>footer
	start=$(now_ns)
	order hold "keep_$1"
	traffic hold "give_$1" >reply
	handed=$(($(now_ns) - start))
	sleep 1
	order acquire "$2"
	stop_reader $reader
	expect_range "the time held" "$(total_wait 'traffic_rwsem, rw')" 0 $handed
	if [ "$1" = reader ]; then
		grep -E 'hold' footer || fail "the hold is in no loss"
	else
		expect_range "the time held" "$(total_wait 'traffic_rwsem, rw')" 1
	fi
}

frozen_filesystem()
{
	local start

	mount_ext4
	start=$(now_ns)
	lockstat -Y pcpu-sem:W "${HOLDS[@]}" sh -c 'fsfreeze -f frozen; sleep 0.5; fsfreeze -u frozen'
	# One lock for each of the three levels of a freeze.
	expect_eq "the holds" "$(awk -F, '{ sum += $1 } END { print sum }' report)" 3
	expect_range "their time" "$(total_wait .)" 1500000000 $((3 * ($(now_ns) - start)))
}

# Nobody loses the CPU with a spinlock held, so the holds fit in the holder's CPU time.
preempted_before_the_lock()
{
	local model=/sys/kernel/debug/sched/preempt before user system TIMEFORMAT='%3U %3S'

	if [ -e $model ] && ! is_rt; then
		before=$(grep -o '(.*)' $model)
		afterwards eval "echo ${before//[()]/} >$model"
		echo full >$model
	fi
	start_reader -a -L traffic_raw_spinlock "${HOLDS[@]}"
	for _ in 1 2 3; do
		taskset 1 sh -c 'while :; do :; done' &
	done
	# Each time that it is preempted, it stays off the CPU for about a tenth of a second.
	(
		taskset -p 1 $BASHPID
		renice -n 10 -p $BASHPID
		{ time order acquire raw_spin_lock count=50000; } 2>cpu
	)
	stop_reader $reader
	read -r user system <cpu
	expect_waits ', traffic_raw_spin_lock\+' 50000
	expect_range "the time held" "${row[1]}" 1 $(((10#${user/./} + 10#${system/./}) * 1000000))
}

# An idle task points to the init that forked it, even after an exec has freed that task.
idle_has_no_parent()
{
	lockstat record -q -a --hold --no-holders taskset 2 sleep 0.1
	lockstat report -t "${HOLDS[@]}"
	grep ', swapper/1$' report
	lockstat report -t -p 1 "${HOLDS[@]}"
	grep ', sleep$' report
	no_row swapper
}

for way in spinlock_first rwlock_{read,write} mutex rwsem_{read,write} semaphore rt_mutex \
	pcpu_read; do
	add_case "$way: known holds" known_holds "$way"
done
add_case "holds that sleep" known_holds mutex doing=asleep
add_case "holds in an interrupt" known_holds spinlock_first context=hardirq
add_case "locks that are released in the order taken" crossed
for way in raw_spinlock mutex rwsem_write; do
	add_case "$way: a wait is no part of the hold" waits_are_no_holds $way
done
add_case "a failed wait acquires nothing" failed_waits
add_case "an idle task's link to its parent is not followed" idle_has_no_parent
add_case "100,000 acquisitions" many
add_case "ten nested holds of an rwlock" nested rwlock 10
add_case "ten nested holds of an rwsem" nested rwsem 10
add_case "a counting semaphore that one task holds three times" nested semaphore 3
add_case "a percpu rwsem that another task releases" handed_over pcpu
add_case "its hold is the taker's" taker_is_charged
add_case_if "[ -e $LAST_PID ]" "a way to choose a pid" "but not a task's that has reused the pid" pid_reused
add_case_if '! has_lockdep && ! is_rt' "a kernel that lets a writer pass an rwsem on" \
	"an rwsem that another task releases" handed_over rwsem
add_case_if '! has_lockdep && ! is_rt' "a kernel that lets a writer pass an rwsem on" \
	"a later trylock does not end a writer's hold" \
	trylock_after_handing_over rwsem down_write_trylock
add_case_if '! is_rt && ! is_patched' "the ftrace hooks, without PREEMPT_RT" \
	"nor a reader's, which is a loss" trylock_after_handing_over reader down_read_trylock
add_case_if has_ext4 "loop and ext4" "a frozen filesystem" frozen_filesystem
long add_case "time off the CPU before a spinlock is no part of its hold" \
	preempted_before_the_lock
run_cases "$@"
