#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Who held the lock, and what that holder was doing.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

# expect_charged REGEX: the matching rows have 95% of the forced waits, and no more than all.
expect_charged()
{
	read_truth reply
	expect_range "the time of '$1'" "$(total_wait "$1")" \
		$((truth[total_lo] * 95 / 100)) "${truth[total_hi]}"
}

true_holder()
{
	local load=(traffic wait "$1" count=20 hold=5000) filter

	# The holder takes other locks of the same type too, such as its run queue's.
	filter=(-Y "$(way_type "$1")" -L "$(way_lock "$1")")
	lockstat -t -o "${filter[@]}" "${CSV[@]}" "${load[@]}" >reply
	read_truth reply
	expect_charged ", ${truth[holder]}, traffic_holder\$"
	lockstat -o "${filter[@]}" "${CSV[@]}" "${load[@]}" >reply
	expect_charged ", traffic_release_$1\+0x[0-9a-f]+\$"
}

# The holder spins on another CPU, where nobody else could read its stack.
holder_stack()
{
	local hex='\+0x[0-9a-f]+'

	lockstat -o -v "${CSV[@]}" traffic wait raw_spinlock count=5 >reply
	expect_charged ", traffic_release_raw_spinlock$hex:hold_once$hex:holder$hex:kthread$hex"
}

with_locks_and_cgroups()
{
	in_cgroup lockcon-waiters
	lockstat -o -l --lock-cgroup "${CSV[@]}" traffic wait mutex count=5 >reply
	expect_charged ', traffic_mutex, [a-z-]+, /$'
	# Pairs are sampled, so instants must fall in these waits.
	lockstat --pairs -L traffic_mutex "${FINE[@]}" "${CSV[@]}" \
		traffic wait mutex count=5 hold=40000 >reply
	read_truth reply
	expect_charged ", ${truth[pid]}, traffic, /lockcon-waiters, ${truth[holder]}, traffic_holder, /\$"
}

# The holders exit as soon as they let go.
split()
{
	lockstat -t -o "${CSV[@]}" traffic relay "$1" hold=500000 >reply
	read_truth reply
	expect_near "the first's" "$(total_wait " ${truth[first]}, traffic_leg1")" \
		"${truth[first_time]}" 10
	expect_near "the second's" "$(total_wait " ${truth[second]}, traffic_leg2")" \
		"${truth[second_time]}" 10
	expect_range "the first's true time" "${truth[first_time]}" 50000000
	expect_range "the second's" "${truth[second_time]}" 450000000
}

interrupt()
{
	start_reader -a -t -o -L traffic_raw_spinlock "${CSV[@]}"
	taskset 1 traffic hold spinlock_first context="$1" count=300 hold=2000 >reply &
	taskset 2 traffic hold spinlock_first count=20000 hold=10
	wait $!
	stop_reader $reader
	expect_range "the time of the interrupt" "$(total_wait " 0, \[$1\]")" 2000000
	read_truth reply
	no_row " ${truth[pid]}, "
}

# A busy host may keep the holder from its CPU, and that must show as it is.
doing()
{
	lockstat -t -o "${FINE[@]}" "${CSV[@]}" -F "wait_total,$1,preempted" \
		traffic wait semaphore doing="$1" count=5 hold=100000 >reply
	read_truth reply
	find_row " ${truth[holder]}, traffic_holder"
	expect_range "$1 or preempted" $((row[1] + row[2])) $((row[0] * 85 / 100)) "${row[0]}"
	expect_range "$1" "${row[1]}" $((row[0] / 2))
}

# held_in_userspace METER: this shell holds the semaphore and computes. METER
# sets $meter to how long the kernel has kept it from doing so, and must not fork.
held_in_userspace()
{
	local before end meter

	echo hold keep >$RUN
	: >kept
	until [ -e waiting ]; do :; done
	"$1"
	before=$meter
	end=$((${EPOCHREALTIME/./} + 3000000))
	while ((${EPOCHREALTIME/./} < end)); do :; done
	"$1"
	echo hold give >$RUN
	echo "pid=$BASHPID time=$((meter - before))" >reply
}

# starved STATE METER SET_UP
starved()
{
	local holder

	start_reader -a -t -o "${FINE[@]}" -Y semaphore "${CSV[@]}" -F "wait_total,$1"
	("$3"; held_in_userspace "$2") &
	holder=$!
	await test -e kept
	traffic hold semaphore hold=1 &
	await is_waiting $!
	touch waiting
	wait $holder $!
	stop_reader $reader
	read_truth reply
	find_row ", ${truth[pid]}, "
	# The wait is a little longer than the stretch that was metered.
	expect_range "the time $1" "${row[1]}" $((truth[time] * 95 / 100)) \
		$((truth[time] + row[0] - 2900000000))
	expect_range "its share" "${row[1]}" $((row[0] / 2))
}

under_quota()
{
	in_cgroup lockcon-limited
	echo "5000 100000" >/sys/fs/cgroup/lockcon-limited/cpu.max
	taskset -p 2 $BASHPID >/dev/null
}

time_throttled()
{
	local name value

	while read -r name value; do
		[ "$name" != throttled_usec ] || meter=$((value * 1000))
	done </sys/fs/cgroup/lockcon-limited/cpu.stat
}

beside_hogs()
{
	taskset -p 2 $BASHPID >/dev/null
	for _ in 1 2 3; do
		(until [ -e reply ]; do :; done) &
	done
}

time_preempted() { read -r _ meter _ </proc/self/schedstat; }

noisy_neighbour()
{
	mkdir folder
	(cd folder && seq 3000 | xargs touch)
	(in_cgroup lockcon-limited; cd folder; exec taskset 2 contend list 1 60) &
	# Under the quota, a debug kernel would take the whole run to start it.
	await grep -qx contend /proc/$!/comm
	(under_quota)
	(in_cgroup lockcon-victim; lockstat -o --lock-cgroup -Y rwsem,rwlock-rt,rt-mutex "${CSV[@]}" \
		-F wait_total,throttled env -C folder contend directory 1 5)
	top_row
	expect_eq "the culprit" "${row[2]}" /lockcon-limited
	note "throttled for $((100 * row[1] / row[0]))% of its blame"
	expect_range "its time throttled" "${row[1]}" $((row[0] * 80 / 100))
}

# An idle guest's expedited grace periods are over at once, so use normal ones, as RT does.
rtnl_across_rcu()
{
	local normal

	normal=$(</sys/kernel/rcu_normal)
	echo 1 >/sys/kernel/rcu_normal
	while :; do unshare -n sleep 0.2; done &
	lockstat -t -o -L rtnl_mutex "${CSV[@]}" -F wait_total,in_grace contend link 1 4
	echo "$normal" >/sys/kernel/rcu_normal
	top_row
	note "${row[3]} waited for RCU for $((100 * row[1] / row[0]))% of its blame"
	expect_match "the holder" "${row[3]}" '^kworker/u'
	expect_range "its time in RCU" "${row[1]}" $((row[0] / 2))
}

real_workload()
{
	local all unknown

	start_reader -a -o "${CSV[@]}" -Y spinlock,rwlock,mutex,rwsem,rt-mutex,rwlock-rt
	contend "$1" 8 2
	stop_reader $reader
	all=$(total_wait .) unknown=$(total_wait Unknown)
	note "$1: $((1000 * unknown / all)) per mille unknown"
	expect_range "unknown time" "$unknown" 0 $((all / 10))
}

# Run queues' locks pass from task to task, and these tasks are born during the run.
spinlocks_on_cpu()
{
	lockstat -o -Y spinlock,rwlock --json --output report \
		perf bench sched messaging -g 2 -l 20 >reply
	note "$(jq -c '.run.blame | with_entries(select(.value > 0))' report)"
	jq -e '.run.blame | .running > 0 and
		.preempted + .throttled + .asleep + .in_io + .in_grace == 0' report
}

# traffic times each wait itself. Those that a signal ends have no holder.
blame_adds_up()
{
	lockstat -t -o -L traffic_semaphore "${CSV[@]}" sh -c \
		'traffic wait semaphore count=7 hold=20000 fail=1 >failed
		traffic wait semaphore count=5 hold=40000 >reply'
	read_truth failed
	expect_range "the time of no holder" "$(total_wait ', -1, Unknown$')" \
		"${truth[total_lo]}" "${truth[total_hi]}"
	read_truth reply
	expect_range "the holder's time" "$(total_wait ", ${truth[holder]}, traffic_holder$")" \
		"${truth[total_lo]}" "${truth[total_hi]}"
	expect_eq "the number of rows" "$(wc -l <report)" 2
	lockstat -o -Y semaphore traffic wait semaphore fail=1 >report
	grep 'because the waiter gave up 100%' report
	grep 'holder unknown: .*; the waiter gave up 100%' report
}

# The run starts when the holder already has the lock and the waiter is asleep.
joined_late()
{
	park mutex
	start_reader -a -t -o -L traffic_mutex "${CSV[@]}"
	sleep 0.3
	unpark
	stop_reader $reader
	expect_range "the holder's time" "$(total_wait " ${truth[holder]}, ")" 300000000
	no_row Unknown
}

worst()
{
	local before=${EPOCHREALTIME/./}000

	lockstat --worst -E 3 -Y "$MUTEX" -qx, --output report \
		traffic wait mutex count=8 hold=1000 step=20000 >reply
	read_truth reply
	expect_eq "the rows" "$(grep -c traffic_mutex report)" 3
	top_row
	expect_range "when" "${row[0]}" "$before" "${EPOCHREALTIME/./}000"
	expect_range "how long" "${row[1]}" "${truth[max_lo]}" "${truth[max_hi]}"
	expect_eq "the waiter and the holder" "${row[7]} ${row[12]}" "${truth[pid]} ${truth[holder]}"
	expect_match "the waiter's stack" "${row[15]}" '^traffic_wait_mutex.*:wait_once'
	expect_match "the holder's" "${row[16]}" '^traffic_release_mutex.*:hold_once'
}

# waiting WAY HOLDER
waiting()
{
	local before=$SECONDS

	park "$1"
	sleep 0.5
	lockstat waiting -v -L "$(way_lock "$1")" >screen
	lockstat waiting -qx, -L "$(way_lock "$1")" >report
	unpark
	cat screen
	find_row ", traffic_wait_$1\+[^,]*, ${truth[pid]}, traffic, "
	expect_range "the time so far" "${row[1]}" 500000000 $(((SECONDS - before + 1) * 10 ** 9))
	expect_match "the holder" "${row[12]} ${row[13]}" "${2/PID/${truth[holder]}}"
	grep -E "^ +traffic \(pid ${truth[pid]}\) has waited [0-9.]+ m?s for $(way_lock "$1") " screen
	[[ $2 != PID* ]] || grep -E '^ +hold_once\+' screen
}

stuck_before_loading()
{
	unload
	park mutex
	load
	lockstat waiting >screen
	unpark
	grep "traffic (pid ${truth[pid]}) .* could not track in traffic_wait_mutex" screen
	grep 'began before lockcon was counting' screen
	lockstat waiting -Y semaphore | grep -x 'nothing is waiting'
}

add_case "the holder's stack, from another CPU" holder_stack
for way in $(ways) $(silent_ways); do
	add_case "$way: the true task and function" true_holder "$way"
done
# On PREEMPT_RT, a writer behind a writer waits for the rwsem's inner rt-mutex instead.
add_case_if '! is_rt' "a kernel without PREEMPT_RT" "one call site that releases reads and writes" \
	true_holder rwsem_either
add_case "with locks, cgroups and pairs" with_locks_and_cgroups
for way in mutex semaphore readers; do
	add_case "$way: ten and ninety" split $way
done
add_case "a holder in a hardirq" interrupt hardirq
is_rt || add_case "a holder in a softirq" interrupt softirq
for state in running asleep in_io in_lock in_grace; do
	add_case "a holder that is $state" doing $state
done
add_case "a holder that is preempted" starved preempted time_preempted beside_hogs
if ! kernel_before 6 18 || has_kprobes; then
	add_case "a holder that is throttled" starved throttled time_throttled under_quota
	# Later kernels throttle a task only on its way out of the kernel.
	! kernel_before 6 18 || long add_case "a throttled cgroup lists a directory" noisy_neighbour
else
	add_case "without kprobes, throttled is preempted" starved preempted time_throttled under_quota
fi
long add_case "rtnl_mutex is held across RCU" rtnl_across_rcu
for load in mmap directory pipe; do
	add_case "$load: under a tenth is unknown" real_workload $load
done
add_case "a spinlock's holder is on a CPU" spinlocks_on_cpu
add_case "blame adds up to wait time" blame_adds_up
add_case "a run that starts in mid-wait" joined_late
add_case "the worst waits" worst
add_case "waiting: a mutex" waiting mutex 'PID traffic_holder'
add_case "waiting: readers" waiting rwsem_write '-1 \[readers\]'
add_case "waiting: a semaphore" waiting semaphore '-1 Unknown'
add_module_case "waiting: stuck before the module was loaded" stuck_before_loading
run_cases "$@"
