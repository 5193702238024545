# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the tests of lockstat share, besides lib.sh.
# shellcheck source=selftests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

PATH=$here/../tools/lockstat-user:$PATH
CSV=(-q -x ',' -F 'contended,wait_total,wait_min,wait_max' --output report)
MUTEX=$(way_type mutex)

# find_row REGEX: the report has one such row. Puts its fields in row[].
find_row()
{
	[ "$(grep -cE -- "$1" report)" = 1 ] || fail "not one row matches '$1': $(head -20 report)"
	IFS=, read -ra row < <(grep -E -- "$1" report | sed 's/, /,/g')
}

# Puts the fields of the first row in row[].
top_row()
{
	head -5 report
	IFS=, read -ra row < <(sed -n '1s/, /,/gp' report)
}

no_row()
{
	! grep -E -- "$1" report || fail "a row matches '$1'"
}

# total_wait REGEX: the sum over the matching rows.
total_wait() { { grep -E -- "$1" report || true; } | awk -F, '{ ns += $2 } END { printf "%.0f", ns }'; }

# expect_waits REGEX COUNT
expect_waits()
{
	find_row "$1"
	expect_eq "the count of '$1'" "${row[0]}" "$2"
}

# lockstat blocks SIGINT, SIGTERM and SIGCHLD once its recording has begun.
is_recording()
{
	[ "$(<"/proc/$1/comm")" = lockstat ] && grep -q '^SigBlk:.*14002$' "/proc/$1/status"
}

# start_reader ARGUMENT...: leaves lockstat recording in the task $reader.
start_reader()
{
	lockstat "$@" &
	reader=$!
	await is_recording $reader
}

stop_reader()
{
	kill -INT "$1"
	wait "$1"
}
