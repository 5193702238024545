#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What only a reboot undoes: a tainted kernel, and lockdown. The order matters.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

LOCKDOWN=/sys/kernel/security/lockdown

is_off() { grep -qx 'enabled 0' $STATS; }
warnings() { dmesg | grep -c 'lockcon: .* is false; accounting is off'; }

broken_invariant()
{
	local idle status=0

	set_param enable 0
	idle=$(hooks)
	set_param enable 1
	set_param acquires 1
	start_reader -a -o 2>complaint

	# This one warning is wanted.
	sysctl -q kernel.panic_on_warn=0
	dmesg -n 1
	traffic corrupt "$(awk '$3 == "lockcon_slots" { print $1 }' /proc/kallsyms)"
	traffic wait mutex count=20
	await warnings
	dmesg -n 5
	sysctl -q kernel.panic_on_warn=1

	is_off
	expect_eq "the hooks" "$(hooks)" "$idle"
	traffic wait mutex count=20
	expect_eq "the warnings" "$(dmesg | grep -c WARNING:)" 1
	stop_reader $reader || status=$?
	expect_match "the run's end" "$status $(<complaint)" '^125 .*broken.*reload'
	expect_refusal 'broken.*reload' lockstat true
	expect_refusal 'broken.*reload' lockstat check
	expect_refusal 'State not recoverable' perf stat -e lock-acquires true

	unload
	load
	expect_working
}

# debugfs takes no commands under lockdown, so the traffic is a real workload's.
counts_work()
{
	set_param reset 1
	contend pipe 4 1
	lockstat stats -L lock@pipe_read,lock@pipe_write,lock@anon_pipe_read,lock@anon_pipe_write \
		-qx, | grep mutex
	perf_stat -e lock-acquires true
	expect_range "acquisitions" "${count[0]}" 1
}

lockdown()
{
	mount -t securityfs securityfs "${LOCKDOWN%/*}"
	echo integrity >$LOCKDOWN
	counts_work
	grep -q '^version' $STATS
	lockstat -o -l contend pipe 4 1 | grep pipe_inode_info

	exec 7</dev/lockcon
	echo confidentiality >$LOCKDOWN
	counts_work
	expect_refusal "lockdown forbids" lockstat -a true
	# Any ioctl will do.
	expect_refusal "not permitted" stty <&7
	# Without :k, perf tries again with :u, and reports why that is refused.
	expect_refusal "Access to performance monitoring .* is limited" \
		perf record -o perf.data -B -N --no-bpf-event -e lock-acquires:k true
}

add_case "a broken invariant warns once, and switches accounting off" broken_invariant
long add_case "lockdown allows counting, and in confidentiality mode no more" lockdown
run_cases "$@"
