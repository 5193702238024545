#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The sampler's estimates, against the workloads' own clocks and the module's exact counts.
# shellcheck source=selftests/disk.sh disable=SC2016
. "$(dirname "$0")/disk.sh"

# expect_share WHAT GOT WANTED WHOLE: the two are within 5 points of each other, as shares of WHOLE.
expect_share()
{
	note "$1: $((1000 * $2 / $4)) per mille, and in truth $((1000 * $3 / $4))"
	expect_range "$1" $(($2 + $4)) $(($3 + $4 * 95 / 100)) $(($3 + $4 * 105 / 100))
}

# short_waits MICROSECONDS [OPTION...]: only the samples say how long a task was blocked.
short_waits()
{
	local lifetime running queued features=/sys/kernel/debug/sched/features

	# With this feature, the scheduler counts some sleeps as time on a run queue.
	if grep -qsw DELAY_DEQUEUE $features; then
		echo NO_DELAY_DEQUEUE >$features
		afterwards sh -c "echo DELAY_DEQUEUE >$features"
	fi
	lockstat explain --json --output explained "${FINE[@]}" "${@:2}" stall short_waits "$1" >truth
	read -r lifetime _ running queued _ <truth
	expect_share "blocked" "$(jq .budget.blocked explained)" $((lifetime - running - queued)) "$lifetime"
	# The scheduler counts an idle CPU's wakeup as running, so only the sum can be compared.
	expect_share "runnable" "$(jq '.budget | .running + .cpu_wait' explained)" \
		$((running + queued)) "$lifetime"
	expect_near "the budget's sum" \
		"$(jq '.budget | .running + .cpu_wait + .locks + .grace + .blocked + .asleep' explained)" \
		"$lifetime" 5
}

# A host may pause the virtual CPU that has the sampler's timer while the task runs on another.
# One late instant then stands for the whole pause, which is too coarse for a run this short.
alone()
{
	afterwards set_cpus 1
	set_cpus 0
	"$@"
}

# Two recordings of the same time: one charges its holders exactly, and one by its samples.
holders_agree()
{
	local all pid exact sampled other

	start_reader -a -o -t -L inode.i_rwsem "${CSV[@]}" --output exact
	other=$reader
	start_reader -a "${FINE[@]}" --pairs -L inode.i_rwsem "${CSV[@]}"
	contend directory 3 5
	stop_reader "$reader"
	stop_reader "$other"
	all=$(awk -F', ' '{ sum += $2 } END { printf "%.0f", sum }' exact)
	expect_range "the time of the waits" "$all" 500000000
	expect_eq "the holders" "$(grep -c ', contend$' exact)" 3
	while read -r exact pid; do
		sampled=$(total_wait ", $pid, contend, [^,]*\$")
		expect_share "the holder $pid" "$sampled" "$exact" "$all"
	done < <(awk -F', ' '$NF == "contend" { print $2, $5 }' exact)
}

# The budget is so small that the wait is unlikely to have an instant.
long_wait()
{
	start_recording -a --overhead 0.01
	sleep 2
	start timer i hold=100000
	finish $!
	read_truth timer.reply
	lockstat report -Y blocked -t "${CSV[@]}"
	find_row ', timer'
	expect_range "the length" "${row[3]}" 99000000 "${truth[last]}"
	expect_range "the instants" "$(jq .run.sampling.instants explained)" 1 40
}

# Likewise, and the wait is not long.
worst_holder()
{
	lockstat explain --overhead 0.01 -Y semaphore --output explained \
		sh -c 'sleep 2; exec traffic wait semaphore hold=5000' >reply
	read_truth reply
	grep -E "worst .*released by traffic_holder \(${truth[holder]}\)" explained
}

# function_on CPU: only one of the CPUs has the sampler's timer.
function_on()
{
	lockstat record -q taskset -c $((1 - $1)) traffic wait semaphore count=20 hold=50000 \
		doing=running >reply
	explain_capture
	jq -r '.stalls[] | select(.lock.name == "traffic_semaphore").chains[0][-1] |
		[.functions[].time] | add // 0' explained >sampled
	expect_range "the time in known functions" "$(<sampled)" 300000000
}

# The sampler's timer stops, so the number of instants does not grow with the time.
idle()
{
	lockstat explain -a --json --output explained sleep 4
	note "$(jq .run.sampling.instants explained) instants"
	expect_range "the instants" "$(jq .run.sampling.instants explained)" 1 600
}

# The first spinlock's holder spins for the second.
spinlocks()
{
	lockstat record -q -a contend udp 2 3
	explain_capture
	jq -e '[.stalls[] | select(.lock.type == "spinlock")] | length > 0' explained
	jq -r '.stalls[] | select(.lock.type == "spinlock") | .chains[][0].link' explained | grep -x holder
}

# The waker is an interrupt, which holds nothing.
worst_io()
{
	make_disk
	delay 200 0
	lockstat --worst -Y blocked dd "if=/dev/$disk" of=/dev/null iflag=direct count=2 | tee screen
	grep -E '^waited (19|2[0-9])[0-9][.0-9]* ms' screen
	! grep -E 'traceiter|handover' screen || fail "the waker is described as a holder"
}

# On one CPU, every instruction of lockstat's keeps the workload waiting.
one_cpu()
{
	taskset 1 lockstat explain --json --output explained -E 20 contend directory 8 4
	set -- "$(jq '100 * ([.stalls[].chains[][-1] | select(.comm // "" | startswith("lockstat")).time] |
		add // 0) / .verdict.wait_total | floor' explained)"
	note "lockstat is the root of $1% of the wait"
	expect_range "lockstat's share" "$1" 0 10
}

add_case "waits of 50 us, on one CPU" alone short_waits 50
long add_case "waits of 50 us, on all CPUs" short_waits 50
long add_case "work whose period is the sampler's" short_waits 500 --overhead 50
long add_case "sampled holders agree with exact ones" holders_agree
add_case "a wait of 100 ms is not missed, and its length is exact" long_wait
long add_case "the worst wait has its holder without an instant" worst_holder
for cpu in 0 1; do
	long add_case "a running holder has functions, with the waiter on CPU $((1 - cpu))" function_on $cpu
done
long add_case "an idle machine has few instants" idle
long add_case_if '! is_rt' "spinlocks that spin" "chains pass through spinlocks" spinlocks
long disk_case "the worst wait for a disk has no holder" worst_io
long add_case_if '! has_lockdep' "a kernel without lockdep" "on one CPU, lockstat is no root" one_cpu
run_cases "$@"
