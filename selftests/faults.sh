#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every allocation fails in turn, and nothing leaks. This needs a kernel with fault
# injection, booted with kmemleak=on.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

DEBUG=/sys/kernel/debug

# The allocators complain at length of a failure. A real warning still panics.
prepare()
{
	local sort

	for sort in failslab fail_page_alloc; do
		echo 0 >$DEBUG/$sort/verbose
		echo N >$DEBUG/$sort/ignore-gfp-wait
	done
	echo N >$DEBUG/fail_page_alloc/ignore-gfp-highmem
	dmesg -n 4
	trap 'dmesg -n 5; end_jobs' EXIT
}

# faults OPERATION [ARGUMENT]
faults()
{
	local before result

	prepare
	set_param enable 0
	[ "$1" != load ] || unload
	before=$(hooks)
	result=$(inject "$@")
	note "$result"
	expect_eq "the hooks that are left" "$(hooks)" "$before"

	is_loaded || load
	set_param enable 1
	lockstat "${CSV[@]}" traffic wait semaphore count=3
	expect_waits ', semaphore, traffic_wait_semaphore' 3
	unload
}

while_waiting()
{
	park mutex
	faults "$@"
	unpark
}

event() { faults count "$(</sys/bus/event_source/devices/lockcon/type)"; }

# An object is reported once it is five seconds old, and has been the same in two scans.
no_leaks()
{
	unload
	echo scan >$DEBUG/kmemleak
	sleep 6
	echo scan >$DEBUG/kmemleak
	expect_eq "what kmemleak found" "$(<$DEBUG/kmemleak)" ""
}

add_case "loading" faults load "$here/../lockcon.ko"
add_case "switching on" faults enable
add_case "a recording" while_waiting record 0
add_case "a recording of holders and holds" while_waiting record 3
add_case "listing the waiters" while_waiting waiters
add_case "reading stats" while_waiting stats
add_case "a perf event" event
add_case "nothing has leaked" no_leaks
run_cases "$@"
