#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Acquisitions and hold times.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

HOLDS=(--hold "${CSV[@]}" -F 'acquired,hold_total,hold_max,avg_hold,contended,wait_total')

# known_holds WAY [OPTION...]
known_holds()
{
	lockstat -a "${HOLDS[@]}" traffic hold "$@" count=50 hold=5000 >reply
	read_truth reply
	# The locks inside a lock have the same caller, and come later.
	sed -i -n "/, traffic_hold_$1+/ { p; q }" report
	expect_waits ", traffic_hold_$1\+0x[0-9a-f]+\$" 50
	expect_near "the total" "${row[1]}" "${truth[total_lo]}" 5
	expect_range "the longest" "${row[2]}" 5000000 "${row[1]}"
	expect_eq "the mean" "${row[3]}" $((row[1] / 50))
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
add_case "100,000 acquisitions" many
run_cases "$@"
