#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Who gets in, and who sees addresses.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

# It owns all of root's files.
as_namespace_root() { unshare -Ur "$@"; }

with_perfmon() { setpriv --bounding-set=-all,+perfmon --inh-caps=-all "$@"; }

# kept_out PREFIX
kept_out()
{
	local before param

	set_param enable 0
	before=$(hooks)
	expect_refusal 'not permitted' "$1" lockstat -a true
	expect_refusal 'not permitted' "$1" lockstat waiting
	expect_refusal 'denied|not permitted' "$1" cat /proc/lockcon/stats
	expect_refusal 'denied|not permitted' "$1" cat $STATS
	for param in enable acquires silent_waits return_probes reset; do
		expect_refusal 'denied|not permitted' "$1" tee $PARAMS/$param <<<1
	done
	"$1" perf stat -e page-faults true
	"$1" perf stat -x, -e lock-acquires true 2>counted || true
	! grep '^[0-9]' counted || fail "perf counted"
	expect_eq "the hooks" "$(hooks)" "$before"
	grep -x 'enabled 0' $STATS
}

# How often the capture has the top five bytes of the address $1.
like()
{
	local i bytes=

	for i in 8 6 4 2 0; do bytes+="\\x${1:i:2}"; done
	{ LC_ALL=C grep -aoP "$bytes" lockstat.data || true; } | wc -l
}

address_of() { awk -v name="$1" '$3 == name { print $1 }' /proc/kallsyms; }

# veiled PREFIX...
veiled()
{
	local handle

	park semaphore
	"$@" lockstat waiting -v >now
	unpark
	grep -E 'for traffic_semaphore' now

	"$@" lockstat record -q -a --hold sh -c 'traffic wait mutex count=3; contend directory 4 1'
	lockstat report --pairs -l -v --json >all
	expect_eq "addresses" "$(cat now all | grep -cE 'ffff[0-9a-f]{12}')" 0
	expect_eq "addresses in the file" "$(like "$LOCK") $(like "$CODE")" "0 0"

	lockstat report -l "${CSV[@]}"
	grep -E ', inode\.i_rwsem, ' report
	expect_waits ', traffic_mutex, ' 3
	handle=${row[4]}
	lockstat report -o -v -L traffic_mutex | grep traffic_release_mutex

	"$@" lockstat -L "$handle" "${CSV[@]}" sh -c 'traffic wait mutex count=2; traffic wait rt_mutex'
	expect_waits "$MUTEX, traffic_wait_mutex" 2
	no_row traffic_wait_rt_mutex
}

# Guessing must not tell where a lock is.
no_oracle()
{
	with_perfmon lockstat -L "$LOCK" "${CSV[@]}" traffic wait mutex
	no_row traffic
	lockstat record -q -L "$LOCK" traffic wait mutex
	expect_range "the locks that root sees" "$(like "$LOCK")" 1
	expect_range "the code that root sees" "$(like "$CODE")" 1
}

raw_answers()
{
	traffic acquire down_expired count=4000000000 &
	fuzz 100 400
}

# knowing COMMAND...: with the addresses of a lock, and of a function in its stacks.
knowing()
{
	LOCK=$(address_of traffic_mutex) CODE=$(address_of vfs_write)
	"$@"
}

add_case "a user is kept out, even at perf_event_paranoid -1" \
	with_sysctl kernel.perf_event_paranoid -1 kept_out as_nobody
long add_case "so is the root of a user namespace" \
	with_sysctl kernel.perf_event_paranoid -1 kept_out as_namespace_root
add_case "kptr_restrict=2 hides every address, and no name" \
	knowing with_sysctl kernel.kptr_restrict 2 veiled env
add_case "nor is there one in any answer to the fuzzer" \
	with_sysctl kernel.kptr_restrict 2 raw_answers
long add_case "the lack of CAP_SYSLOG hides addresses too" knowing veiled with_perfmon
add_case "a real address is no filter for one who may not know it" knowing no_oracle
run_cases "$@"
