#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unloading is refused, or safe. A kernel warning or oops fails the whole run.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

while_counting()
{
	perf_stat -e lock-acquires sh -c 'rmmod lockcon 2>refusal; true'
	expect_match "rmmod's answer" "$(<refusal)" "in use"
	unload
}

while_open()
{
	exec 7<>/dev/lockcon
	expect_refusal "in use" unload
	exec 7<&-
	unload
}

# An open stats file may pin the module, or go dead.
stats_open()
{
	exec 7<"$1"
	unload || true
	cat <&7 >/dev/null || true
	exec 7<&-
	! is_loaded || unload
	[ ! -e "$1" ] || fail "$1 outlived the module"
}

# Through ftrace, or through the patch. Reading /proc/self/lockstat takes locks itself.
locks_are_hooked()
{
	local after before

	! grep -qsE "$MUTEX_LOCK" $TRACING/enabled_functions || return 0
	kernel_has_patch && read -r before _ </proc/self/lockstat &&
		read -r after _ </proc/self/lockstat && ((after > before))
}

mid_wait()
{
	local others

	unload
	others=$(hooks)
	load acquires=1
	locks_are_hooked || fail "there is no hook to remove"
	park "$1"
	unload
	unpark
	! locks_are_hooked || fail "the lock functions are still hooked"
	expect_eq "the functions that ftrace hooks" "$(hooks)" "$others"
}

under_load()
{
	traffic acquire down_expired count=4000000000 &
	for _ in 1 2 3; do
		unload
		load acquires=1
	done
	snapshot
	read_row "^type semaphore "
	expect_range "waits since the last load" "${col[contended]}" 1
}

# On 6.1, a task's perf context outlives its events and points at their PMU.
# Waking the task under another event follows that pointer.
wake_after_unload()
{
	unload
	perf_stat -e context-switches,page-faults -p "$1" sh -c 'echo >wake; cat awake'
	expect_eq "the sleeper's answer" "$(<reply)" awake
}

# sleeper EVENT EXPECTED: an open event holds a reference to the module, even if it never counts.
sleeper()
{
	mkfifo wake awake
	{ read -r <wake; echo awake >awake; } &
	perf stat -e "$1" -p $! cat /sys/module/lockcon/refcnt >attach 2>&1 || true
	expect_match "the references, and perf's answer" "$(<attach)" "$2"
	wake_after_unload $!
}

inherited()
{
	mkfifo wake awake
	perf_stat -e lock-acquires sh -c '{ read -r _ <wake; echo awake >awake; } & echo $! >pid'
	expect_range count "${count[0]}" 1
	wake_after_unload "$(<pid)"
}

add_module_case "refused while perf counts" while_counting
add_module_case "refused while a recording is open" while_open
add_module_case "safe with the debugfs file open" stats_open $STATS
add_module_case "safe with the procfs file open" stats_open /proc/lockcon/stats
add_module_case "safe in mid-wait" mid_wait mutex
add_module_case "safe while a hooked function waits" mid_wait srcu
long add_module_case "safe under lock traffic" under_load
add_module_case "safe after an event on a sleeping task" sleeper lock-acquires \
	'^[1-9].*([0-9]|<not counted>) +lock-acquires'
add_module_case "safe after a refused event on a sleeping task" sleeper lock-acquires:u '^[^1-9].*supported'
add_module_case "safe after an inherited event" inherited
add_case_if is_builtin "lockcon built in" "refused when built in" expect_refusal builtin unload

run_cases "$@"
