#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What holds on any kernel, with any number of CPUs: each feature either gives true
# numbers or says that it is unavailable, as the kernel's own files lead us to expect.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

has_ftrace() { is_patched || [ -e /sys/kernel/tracing/set_ftrace_filter ]; }
sees_slow_paths() { is_patched || [ -e /sys/kernel/debug/kprobes ]; }
counts_spinlocks() { is_patched || { has_ftrace && grep -qw _raw_spin_lock /proc/kallsyms; }; }

# expect_verdict WHAT CONDITION
expect_verdict()
{
	local works=false

	! "$2" || works=true
	grep "^$1: $works" verdicts || fail "not '$1: $works': $(<verdicts)"
}

read_verdicts() { jq -r '.rows[] | "\(.what): \(.works) \(.remedy // "")"' >verdicts; }

verdicts()
{
	local line

	{ lockstat check --json || true; } | read_verdicts
	while read -r line; do note "$line"; done < <(grep ': false' verdicts)
	expect_verdict waits true
	expect_verdict 'silent waits' sees_slow_paths
	expect_verdict 'grace periods' sees_slow_paths
	expect_verdict acquisitions has_ftrace
	expect_verdict "spinlocks' calls" counts_spinlocks
	expect_verdict holders has_ftrace
	expect_verdict 'hold times' has_ftrace
	expect_verdict "spinlocks' unlocks" sees_spinlocks_unlocks
	expect_verdict 'names by symbol' has_data_symbols
	expect_verdict 'cgroup filter' true
	expect_verdict 'perf events' true
	expect_verdict 'user stacks' true
	expect_verdict 'always-on spinlocks' true
	expect_verdict 'names by type' has_btf
}

sees_spinlocks_unlocks()
{
	is_patched || { has_ftrace && grep -q ' _raw_spin_unlock_irq$' /proc/kallsyms; }
}

has_data_symbols() { grep -q ' init_task$' /proc/kallsyms; }

# check_with FILE: the verdicts, with the file "mock" in its place.
check_with()
{
	{ unshare -m sh -c "mount --bind mock $1; exec lockstat check --json" || true; } | read_verdicts
}

# A mock, since the other tests need the CPU controller in version 2.
cgroup_v1()
{
	{ cat /proc/mounts; echo 'cgroup /sys/fs/cgroup/cpu cgroup rw,cpu 0 0'; } >mock
	check_with '/proc/$$/mounts'
	expect_verdict 'cgroup filter' false
}

unreadable_btf()
{
	echo junk >mock
	check_with /sys/kernel/btf/vmlinux
	expect_verdict 'names by type' false
}

gaps()
{
	{ cat /proc/lockcon/stats; printf 'lacks %s\n' data_symbols task_stacks; } >mock
	check_with /proc/lockcon/stats
	expect_verdict 'names by symbol' false
	expect_verdict "stuck tasks' stacks" false
}

# waits WAY
waits()
{
	lockstat -L "$(way_lock "$1")" "${CSV[@]}" perf stat -x, -o counted \
		-e "lockcon/lock_contentions,kinds=$(kind_mask "$(way_type "$1")")/" \
		traffic wait "$1" count=10 >reply
	read_truth reply
	expect_waits ", $(way_type "$1"), traffic_wait_$1" 10
	expect_range "their time" "${row[1]}" "${truth[total_lo]}" "${truth[total_hi]}"
	expect_range "perf's count" "$(grep -o '^[0-9]*' counted)" 10 20
	snapshot
	lock_row "$1"
	expect_eq "the count in stats" "${col[contended]}" 10
}

grace_periods()
{
	lockstat "${CSV[@]}" traffic wait srcu count=3 2>said
	if sees_slow_paths; then
		expect_waits ', srcu, traffic_wait_srcu' 3
	else
		no_row srcu
		expect_match "the report" "$(lockstat true 2>&1)" 'source unavailable: rcu'
	fi
}

acquisitions()
{
	perf_stat -e "lockcon/lock_acquires,kinds=$(kind_mask "$MUTEX")/" \
		traffic acquire mutex_lock count=100000 || ! has_ftrace
	if has_ftrace; then
		expect_range "the count" "${count[0]}" 100000 105000
	else
		expect_eq "the count" "${count[0]}" '<not supported>'
		expect_refusal 'not supported' tee $PARAMS/acquires <<<1
	fi
}

holders()
{
	lockstat -o -L traffic_mutex "${CSV[@]}" traffic wait mutex count=5
	if has_ftrace; then
		expect_waits traffic_release_mutex 5
	else
		expect_waits '[Uu]nknown' 5
	fi
}

holds()
{
	if has_ftrace; then
		lockstat --hold -l -L traffic_mutex -qx, -F acquired --output report \
			traffic acquire mutex_lock count=1000
		top_row
		expect_eq "acquisitions" "${row[0]}" 1000
	else
		expect_match "the report" "$(lockstat --hold true 2>&1)" 'source unavailable: holds'
	fi
}

add_case "lockstat check agrees with the kernel" verdicts
add_case "it notices cgroup version 1" cgroup_v1
add_case_if has_btf BTF "and BTF that cannot be read" unreadable_btf
add_case "and what else the stats file says that the kernel lacks" gaps
add_case "waits for a mutex" waits mutex
add_case "waits for an rwsem" waits rwsem_read
add_case_if "(($(nproc) > 1))" "two CPUs" "waits for a spinlock" waits raw_spinlock
add_case "grace periods" grace_periods
add_case "acquisitions" acquisitions
add_case "holders" holders
add_case "hold times" holds
run_cases "$@"
