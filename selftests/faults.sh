#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every allocation fails in turn, and nothing leaks. This needs a kernel with fault
# injection, booted with kmemleak=on. Loading is slow, so only every LOAD_STRIDEth of
# its allocations fails, by default every tenth.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

DEBUG=/sys/kernel/debug

# The allocators complain at length of a failure. A real warning still panics.
prepare()
{
	echo 0 >$DEBUG/failslab/verbose
	echo N >$DEBUG/failslab/ignore-gfp-wait
	# Every vmalloc() starts with a slab object. Its thousands of pages would add nothing.
	echo 64 >$DEBUG/fail_page_alloc/min-order
	# The kernel warns if it has no memory to arm or disarm a kprobe, whoever asks.
	echo 0 >$DEBUG/kprobes/enabled
	dmesg -n 4
	afterwards eval "dmesg -n 5; echo 1 >$DEBUG/kprobes/enabled"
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
	expect_working
	unload
}

# spare FUNCTION: the slab allocations that FUNCTION makes itself do not fail.
spare()
{
	local start end

	read -r start end < <(awk -v name="$1" \
		'start { print start, $1; exit } $3 == name { start = $1 }' /proc/kallsyms)
	afterwards eval "echo 0 | tee $DEBUG/failslab/reject-{start,end}"
	# The allocator's own frames come first.
	echo 5 >$DEBUG/failslab/stacktrace-depth
	echo "0x$start" >$DEBUG/failslab/reject-start
	echo "0x$end" >$DEBUG/failslab/reject-end
}

loading()
{
	# The error path of this function can crash, whichever driver called it: see safety.rst.
	spare perf_pmu_register
	strip -g -R .BTF -o lockcon.ko "$MODULE"
	STRIDE=${LOAD_STRIDE:-10} faults load lockcon.ko
}

# A wait that a signal can end is no hung task, however long it lasts.
while_waiting()
{
	park mutex fail=1
	faults "$@"
	unpark
}

# The sampler allocates thousands of pages, so only every 200th allocation fails, besides the
# first and last 40. The flags 11 are LOCKCON_RECORD_HOLDERS, _HOLDS and _STALLS.
holders() { STRIDE=200 ENDS=40 while_waiting record 11; }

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

add_case "loading" loading
add_case "switching on" faults enable
add_case "a recording" while_waiting record 0
add_case "a recording of holders, stalls and holds" holders
add_case "listing the waiters" while_waiting waiters
add_case "reading stats" while_waiting stats
add_case "a perf event" event
add_case "nothing has leaked" no_leaks
run_cases "$@"
