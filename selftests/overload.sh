#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A reader that cannot keep up takes a fair sample, scales it, and says so.
# shellcheck source=selftests/reader.sh disable=SC2016
. "$(dirname "$0")/reader.sh"

# Waits faster than any reader can follow, for a lock that nobody releases.
start_flood()
{
	traffic flood locks count=2000000000 among=1 >/dev/null &
	flood=$!
}

# Each run of "traffic wait" has a holder task of its own. The first is seen whole, and the second
# only in the windows between the gaps. Scaled over the whole run, the first would get too much.
holders()
{
	local calm busy charged seen all

	start_reader record -q -a --no-user-stacks
	run_traffic wait semaphore count=100 hold=10000 doing=asleep
	calm=${truth[total_hi]}
	start_flood
	# The first windows are as large as the journal, and their gaps too long to be scaled.
	sleep 8
	run_traffic wait semaphore count=3000 hold=500 doing=asleep
	busy=${truth[total_hi]}
	kill $flood
	stop_reader $reader

	lockstat report -o -t -L traffic_semaphore -Y semaphore --json --output report
	jq -c '.rows[] | [.holder.pid, .holder.comm, .wait_total]' report
	mapfile -t charged < <(jq '[.rows[] | select(.holder.known)] | sort_by(.contended)[].wait_total' report)
	seen=$(jq '100 - 100 * .run.sampling.gaps / .run.duration | floor' report)
	note "saw $seen% of the run; charged ${charged[*]} ns of $calm and $busy"
	expect_range "the part of the run that was seen" "$seen" 1 60
	expect_eq "the holders" ${#charged[@]} 2
	expect_near "the calm holder's time" "${charged[0]}" "$calm" 5
	all=$(lockstat report -L traffic_semaphore -Y semaphore --json | jq '[.rows[].wait_total] | add')
	expect_eq "the time of all holders, known or not" "$(jq '[.rows[].wait_total] | add' report)" "$all"
	# Unscaled, the holder would have $seen%. A gap of over a second is never scaled.
	expect_range "the busy holder's time" "${charged[1]}" \
		$(((all - charged[0]) * (seen + (100 - seen) / 5) / 100)) "$busy"

	lockstat report -L traffic_semaphore "${CSV[@]}" 2>said
	expect_waits traffic_wait_semaphore 3100
	expect_match "the footer" "$(<said)" "could not keep up.* only $seen% .*are estimates"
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

# Lockdep slows the flood so much that the reader keeps up.
long add_case_if '! has_lockdep' "a kernel without lockdep" \
	"holders are scaled up from windows all over the run" holders
long add_case "user stacks are scaled up from a random sample" user_stacks
run_cases "$@"
