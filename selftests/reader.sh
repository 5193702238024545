# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2016
# What the tests of lockstat share, besides lib.sh.
# shellcheck source=selftests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

PATH=$here/../tools/lockstat-user:$PATH
CSV=(-q -x ',' -F 'contended,wait_total,wait_min,wait_max' --output report)
# The same with a header, and with the routine notes on standard error.
NOTES=("${CSV[@]:1}")
# For estimates that are compared with the truth. Emulation makes an instant so costly that the
# default overhead can buy under 20 a second, and a short run's standard error is then 10 points.
FINE=(--overhead 20)
MUTEX=$(way_type mutex)

# match_rows REGEX: puts the report's rows that match in matches[].
match_rows()
{
	local line lines

	mapfile -t lines <report
	# Past some size, the shell is the slower.
	((${#lines[@]} < 200)) || mapfile -t lines < <(grep -E -- "$1" report)
	matches=()
	for line in "${lines[@]}"; do
		[[ ! $line =~ $1 ]] || matches+=("$line")
	done
}

# find_row REGEX: the report has one such row. Puts its fields in row[].
find_row()
{
	match_rows "$1"
	[ ${#matches[@]} = 1 ] || fail "${#matches[@]} rows match '$1'"
	IFS=, read -ra row <<<"${matches[0]//, /,}"
}

# Puts the fields of the first row in row[].
top_row()
{
	local line

	IFS= read -r line <report
	IFS=, read -ra row <<<"${line//, /,}"
}

no_row()
{
	match_rows "$1"
	[ ${#matches[@]} = 0 ] || fail "a row matches '$1': ${matches[0]}"
}

# total_wait REGEX: the sum over the matching rows.
total_wait()
{
	local line sum=0

	match_rows "$1"
	for line in "${matches[@]}"; do
		line=${line#*,}
		sum=$((sum + ${line%%,*}))
	done
	echo $sum
}

# expect_waits REGEX COUNT
expect_waits()
{
	find_row "$1"
	expect_eq "the count of '$1'" "${row[0]}" "$2"
}

is_waiting() { grep -q "^waiting [^ ]* *$1 " $STATS; }

screen_has() { tmux -S socket capture-pane -p >screen && grep -qE -- "$1" screen; }

has_btf() { [ -e /sys/kernel/btf/vmlinux ]; }

# In a report of "-c --details", under 5% of the time is on locks whose full names only locate them.
expect_typed()
{
	local untyped='$(NF - 1) ~ /^$|@|\+0x|\.[0-9]+$/'

	has_btf || return 0
	set -- "$(awk -F', ' "{ all += \$2 } $untyped { some += \$2 }"'
		END { printf "%d", all ? 1000 * some / all : 0 }' report)"
	note "without a type and a field: $1 in 1000 ns; $(awk -F', ' "$untyped"' && n++ < 3 {
		printf "%s ", $(NF - 1) }' report)"
	expect_range "the thousandths of the time on such locks" "$1" 0 49
}

# After some ordeal, lockcon still counts.
expect_working()
{
	lockstat "${CSV[@]}" traffic wait semaphore count=3
	expect_waits ', semaphore, traffic_wait_semaphore' 3
}

# is_blocking PID SIGNAL
is_blocking()
{
	[[ $(<"/proc/$1/status") =~ SigBlk:.([0-9a-f]+) ]] &&
		((0x${BASH_REMATCH[1]} >> ($(kill -l "$2") - 1) & 1))
}

# The module says that the task's recording has begun, and stop_reader can end it.
is_recording() { is_blocking "$1" INT && has_recording "$1"; }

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
