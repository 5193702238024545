#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With lockcon loaded as it comes, the kernel's own stack dumps stay true. And when ftrace
# or kprobes are switched off, lockcon either goes on counting or says that it cannot.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

KPROBES=/sys/kernel/debug/kprobes/enabled

as_it_comes() { is_builtin || { unload; load; }; }

# Hung-task reports and oopses are printed by the same code as sysrq-w.
dump_names_the_caller()
{
	local way

	as_it_comes
	for way; do
		set_param reset 1
		park "$way"
		dmesg -C
		echo w >/proc/sysrq-trigger
		unpark
		# A frame that the unwinder is unsure of has a question mark before it.
		dmesg -t | grep -E "^ +traffic_wait_$way\+" || fail "$way: no caller in $(dmesg -t)"
		! dmesg -t | grep -E '^ +[a-z_]*(rethook|kretprobe)_trampoline' || fail "$way"
		snapshot
		lock_row "$way"
		expect_eq "$way's waits" "${col[contended]}" 1
	done
}

# No reader can be parked, so dump until the task has been caught three times.
dump_in_synchronize_rcu()
{
	as_it_comes
	traffic acquire cond_synchronize count=100000 &
	for _ in 1 2 3; do
		await caught_in_synchronize_rcu
		grep -E '^ +traffic_cond_synchronize\+' dump || fail "no caller in $(<dump)"
	done
}

caught_in_synchronize_rcu()
{
	dmesg -C
	echo w >/proc/sysrq-trigger
	dmesg -t | sed -n '/^task:traffic /,/<\/TASK>/p' | tee report >dump
	grep -qE '^ +(cond_)?synchronize_rcu' dump
}

# Before 6.10, the kernel warns if such a task is inside a return probe.
stack_of_a_runnable_waiter()
{
	local waiter

	as_it_comes
	taskset 2 traffic acquire cond_synchronize count=100000 &
	waiter=$!
	await grep -q synchronize_rcu /proc/$waiter/stack
	taskset 2 sh -c 'while :; do :; done' &
	chrt -i -p 0 $waiter
	for _ in 1 2 3 4 5; do
		await is_runnable_in_rcu $waiter
	done
}

# The state comes first: once it is runnable, the task waits long for its CPU.
is_runnable_in_rcu()
{
	[[ $(<"/proc/$1/stat") == *') R '* && $(<"/proc/$1/stack") == *_rcu* ]]
}

expect_grace_counted()
{
	set_param reset 1
	run_traffic wait srcu count=3
	snapshot
	expect_eq "the source" "$(field source rcu)" on
	lock_row srcu
	expect_eq "the grace periods" "${col[contended]}" 3
	expect_range "their time" "${col[total]}" "${truth[total_lo]}" "${truth[total_hi]}"
}

expect_grace_unavailable()
{
	snapshot
	expect_eq "the source" "$(field source rcu)" unavailable
	expect_refusal "does not work:.*grace periods.    What to do: [^
]*$1" lockstat check
	lockstat --output report traffic wait semaphore >reply
	grep -E 'unavailable.* rcu' report
	! perf stat -x, -e grace-waits true 2>&1 | grep '^0,' || fail "perf counted nothing"
}

ftrace_stays_on()
{
	afterwards sysctl -q kernel.ftrace_enabled=1
	sysctl -q kernel.ftrace_enabled=0 || true
	expect_eq kernel.ftrace_enabled "$(sysctl -n kernel.ftrace_enabled)" 1
	expect_grace_counted
}

loaded_with_ftrace_off()
{
	unload
	afterwards sysctl -q kernel.ftrace_enabled=1
	sysctl -q kernel.ftrace_enabled=0
	load
	expect_grace_unavailable ftrace_enabled=1
	expect_eq "the grace periods' total" "$(grep '^total grace' stats)" "total grace - - - - - - -"
	expect_refusal ftrace_enabled lockstat -o -a true
	expect_working
	sysctl -q kernel.ftrace_enabled=1
	snapshot
	expect_grace_counted
}

# Reading the stats makes lockcon look at once. It trusts no call that began before that.
kprobes_back()
{
	echo 1 >$KPROBES
	# If lockcon's timer has looked first, it may still be enabling the probes.
	await grep -qx 'source rcu on' $STATS
}

# Nothing but lockcon's own timer looks at kprobes while they are off.
kprobes_off_in_mid_run()
{
	afterwards eval "echo 1 >$KPROBES"
	set_param enable 0
	start_reader -a --output report
	echo 0 >$KPROBES
	sleep 3
	echo 1 >$KPROBES
	stop_reader $reader
	grep -E 'unavailable.* rcu' report
}

# The wait that ends meanwhile is a loss, and must not be taken for the next one.
kprobes_off()
{
	afterwards eval "echo 1 >$KPROBES"
	park srcu
	echo 0 >$KPROBES
	unpark
	expect_grace_unavailable $KPROBES
	kprobes_back
	expect_grace_counted
}

loaded_with_kprobes_off()
{
	unload
	afterwards eval "echo 1 >$KPROBES"
	echo 0 >$KPROBES
	load
	expect_grace_unavailable $KPROBES
	kprobes_back
	expect_grace_counted
}

# lockcon last saw kprobes while they were off, but they are back before the run begins.
run_after_kprobes_were_off()
{
	afterwards eval "echo 1 >$KPROBES"
	echo 0 >$KPROBES
	snapshot
	set_param enable 0
	echo 1 >$KPROBES
	lockstat record -q -a true
	lockstat report --json | jq -e '.run.sources | index("retries")'
}

# The same task waits before and after.
return_unseen()
{
	afterwards eval "echo 1 >$KPROBES"
	traffic wait srcu count=3 park=1 >reply &
	await is_parked
	echo 0 >$KPROBES
	echo N >$PARKED
	await is_parked
	snapshot
	! grep '^waiting srcu .* traffic_srcu' stats || fail "the first wait is still shown"
	kprobes_back
	echo N >$PARKED
	await is_parked
	echo N >$PARKED
	wait $!
	snapshot
	lock_row srcu
	expect_eq "the waits that were seen whole" "${col[contended]}" 1
	expect_range "the loss" "$(field loss no_end)" 1
	! grep '^waiting srcu .* traffic_srcu' stats || fail "a wait has been left open"
}

# A source whose probes would hide a caller is off until asked for.
no_return_probe_by_default()
{
	local probed

	as_it_comes
	probed=$(awk '$2 == "r" && !/DISABLED/ { sub(/\+.*/, "", $3); print $3 }' \
		/sys/kernel/debug/kprobes/list | grep -v queued_spin_lock_slowpath || true)
	expect_eq "the functions with a return probe" "$probed" ""
	snapshot
	! kernel_before 6 10 || expect_eq "the spinlock source" "$(field source spinlock)" off
	set_param silent_waits 1
	set_param return_probes 1
	snapshot
	expect_eq "the spinlock source, once asked for," "$(field source spinlock)" on
}

uses_kprobes() { ! is_patched && [ -e $KPROBES ]; }
on_x86() { [ "$(uname -m)" = x86_64 ]; }

add_case "sysrq-w names the caller of each hooked function" \
	dump_names_the_caller srcu srcu_barrier pcpu_write rwsem_write
add_case "and the caller of synchronize_rcu()" dump_in_synchronize_rcu
add_case "the stack of a runnable waiter can be read" stack_of_a_runnable_waiter
add_case_if 'uses_kprobes && on_x86' "x86 and kprobes" "no function that sleeps has a return probe" \
	no_return_probe_by_default
add_case_if 'uses_kprobes && on_x86' "x86 and kprobes" "ftrace cannot be switched off under lockcon" \
	ftrace_stays_on
add_case_if 'uses_kprobes && on_x86 && kernel_before 7 0' "x86, and a switch for ftrace" \
	"loaded while ftrace is off, lockcon says so" loaded_with_ftrace_off
add_case_if uses_kprobes kprobes "while kprobes are off, lockcon says so" kprobes_off
add_case_if uses_kprobes kprobes "loaded while kprobes are off, it counts once they are on" \
	loaded_with_kprobes_off
add_case_if uses_kprobes kprobes "a run says that kprobes were off, with the counters off" \
	kprobes_off_in_mid_run
add_case_if uses_kprobes kprobes "a run that starts once kprobes are back reports no gap" \
	run_after_kprobes_were_off
add_case_if 'uses_kprobes && on_x86' "x86 and kprobes" "a return that was not seen is a loss" \
	return_unseen
run_cases "$@"
