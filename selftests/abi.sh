#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A program with newer structures than the module's gets the true figures.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# expect_three TAG KEY: the lines with TAG and KEY add up to the three waits that traffic timed.
expect_three()
{
	local count time

	read -r count time < <(grep -E "^$1 [0-9]+ [0-9]+ $2$" report |
		awk '{ count += $2; time += $3 } END { printf "%d %.0f\n", count, time }')
	expect_eq "the waits in the lines '$1'" "$count" 3
	expect_range "their time" "$time" "${truth[total_lo]}" "${truth[total_hi]}"
}

client()
{
	local holder waiter

	park mutex
	(in_cgroup lockcon-abi; exec client 'traffic wait semaphore count=3 >reply' >report)
	read -r _ waiter _ holder _ < <(grep '^waiter .* traffic_mutex ' report)
	expect_eq "the waiter" "$waiter" "$parked"
	expect_match "the holder's name" "$(<"/proc/$holder/comm")" traffic
	[ "$holder" != "$waiter" ] || fail "the waiter is its own holder"
	unpark

	read_truth reply
	grep -x 'version 1' report
	expect_range "the duration" "$(awk '$1 == "duration" { print $2 }' report)" "${truth[total_hi]}"
	expect_three row "${truth[pid]} traffic traffic_semaphore( traffic_wait_semaphore[^ ]*){2} 0 /lockcon-abi"
	expect_three holder "${truth[holder]} traffic_holder traffic_semaphore"
}

add_case "a program whose structures are longer than the module's" client
run_cases "$@"
