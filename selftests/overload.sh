#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A reader that cannot keep up gives a coarser answer, and no false one.
# shellcheck source=selftests/explain.sh disable=SC2016,SC2119
. "$(dirname "$0")/explain.sh"

# Tasks that are not of interest contend and switch as fast as they can.
start_noise()
{
	contend pipe 8 600 &
	noise=$!
}

# A short hold comes first, and a long one while the reader is hindered. A hang outlasts the run.
hindered()
{
	local brief long

	start_recording -a --overhead 50
	run_traffic wait semaphore hold=50000 doing=asleep
	brief=${truth[total_hi]}
	start_noise
	case $1 in
	nice)	renice -n 19 -p "$reader" >/dev/null ;;
	stop)	kill -STOP "$reader" ;;
	esac
	start parked ap
	await is_parked
	queue hung a
	start sleeper iiiii hold=1000000
	run_traffic wait semaphore count=5 hold=1000000 doing=asleep
	long=${truth[total_hi]}
	wait $!
	kill -CONT "$reader"
	kill $noise
	finish
	echo N >$PARKED
	grep -E '^(lockstat fell|waits of)' screen | sed 's/^/# /' >&3 || true

	expect_chain '.lock.name == "traffic_semaphore"' 'holder:traffic_holder wait:other delay'
	lockstat report -o -t -L traffic_semaphore -Y semaphore "${CSV[@]}"
	expect_near "the long holder's time" "$(total_wait ", ${truth[holder]}, traffic_holder")" "$long" 2
	expect_near "all holders' time" "$(total_wait traffic_holder)" $((brief + long)) 2
	jq -e '.verdict.matters and any(.stalls[]; .in_flight == 1 and .wait_total > 5e9 and
		.waiters[0].waiter.comm == "hung")' explained
	expect_range "the time asleep on locks" "$(jq .budget.locks explained)" $((long * 95 / 100))
	lockstat report -Y completion -t "${CSV[@]}"
	find_row ', sleeper'
	expect_near "the blocked wait" "${row[3]}" 1000000000 10
	expect_eq "their number" "${row[0]}" 5
}

user_stacks()
{
	local function count all=0

	# Percentiles would split the sample by length, and a copy lengthens the next of these waits.
	lockstat --user-stacks -Y semaphore --json -F contended --output report hasty 3 >truth
	while read -r function count; do
		set -- "$(jq "[.rows[] | select(any(.waiter.user_stack[]?; .function == \"$function\")) |
			.contended] | add" report)"
		note "$function: $1 of $count"
		expect_near "the waits of $function" "$1" "$count" 25
		all=$((all + count))
	done <truth
	expect_eq "all the waits" "$(jq '[.rows[].contended] | add' report)" $all
	jq -e .run.sampling.user_stacks_scaled report
}

long add_case "the reader is at nice 19 on a busy machine" hindered nice
add_case "the reader is stopped for five seconds" hindered stop
long add_case "user stacks are scaled up from a random sample" user_stacks
run_cases "$@"
