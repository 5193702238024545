# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# What the tests of chains share, besides reader.sh.
# shellcheck source=selftests/reader.sh
. "$(dirname "${BASH_SOURCE[0]}")/reader.sh"

# Explains lockstat.data: as text in "brief" and with -v in "screen", and as JSON in "explained".
explain_capture()
{
	lockstat explain -i lockstat.data >brief
	lockstat explain -i lockstat.data -v | tee screen
	lockstat explain -i lockstat.data -E 20 --json >explained
	[ ! "${VERBOSE:-}" ] || sed 's/^/# /' brief >&3
}

# start NAME STEPS [OPTION...]: runs the steps in a task called NAME, which replies in NAME.reply.
start()
{
	ln -sf "$here/traffic" "$1"
	"./$1" chain "${@:2}" >"$1.reply" &
}

# is_asleep_in PID REGEX: the task sleeps, with such a function on its stack.
is_asleep_in() { grep -qsE "\] $2\+" "/proc/$1/stack"; }

# queue NAME STEPS: starts the task, and returns once it waits for a lock.
queue()
{
	start "$@"
	await is_waiting $!
}

# shellcheck disable=SC2120
start_recording() { start_reader record -q "${FINE[@]}" "${@:--a}"; }

# finish PID...: waits for those tasks, and explains the recording.
finish()
{
	[ $# = 0 ] || wait "$@"
	stop_reader "$reader"
	explain_capture
}

# expect_chain CONDITION REGEX: the chief chain of the first stall that meets jq's CONDITION
# matches REGEX. A chain is written as words such as "holder:NAME", "wait:TYPE" and "io:DEVICE".
expect_chain()
{
	expect_match "the chain of $1" "$(jq -r "[.stalls[] | select($1)][0].chains[0] // [] |"'
		map([.link, .type // .comm // .device // .context // .quota // empty] | join(":")) |
		join(" ")' explained)" "^$2\$"
}

# expect_remedies NAMES: those are all the remedies that explain gives.
expect_remedies()
{
	expect_eq "the remedies" "$(jq -r '[.stalls[].remedy.name // empty] | unique | join(" ")' explained)" "$1"
}

# Lists the waits in flight: as text in "now", and as JSON in "trees".
look()
{
	lockstat waiting --json --no-user-stacks >trees
	lockstat waiting --no-user-stacks >now
}

# look_at TYPE: does that in the background, once a task is waiting for a lock of that type.
look_at()
{
	{
		await grep -qE "^waiting $1 " $STATS
		look
	} &
	looker=$!
}

# expect_tree REGEX: some path down from a root matches. A path is written as "ROOT" or
# "ROOT:HOLDER", and then a word "TASK:TYPE" for each wait.
expect_tree()
{
	[ ! "${looker:-}" ] || wait "$looker"
	looker=
	cat now
	[ ! "${VERBOSE:-}" ] || sed 's/^/# /' now >&3
	jq -r 'def paths_from($path): $path, (.waits[] | paths_from($path + " \(.comm):\(.type)"));
		.roots[] | paths_from([.link, .holder.comm // empty] | join(":"))' trees >paths
	grep -Ex "$1" paths || fail "no path matches '$1' among: $(<paths)"
}

# record_run NAME COMMAND...: its output goes to "truth".
# Unless the run is quick, catch watches too. KEEP names a folder for a copy of the capture.
record_run()
{
	local catch=(lockstat catch --json --over "${OVER:-20ms}" --output entries)

	[ "${QUICK:-}" != 1 ] || catch=()
	"${catch[@]}" lockstat record -q "${FINE[@]}" "${@:2}" >truth
	[ ! "${KEEP:-}" ] || gzip -9n <lockstat.data >"$KEEP/$1.data.gz"
	explain_capture
}

# record_stall NAME [ARGUMENT]: runs it in slow/, if there is one. Its tasks time their own calls.
record_stall()
{
	mkdir -p slow
	record_run "$1${2:+-${2##*/}}" env -C slow stall "$@"
}

# on_kernel KERNEL COMMAND...: "make test" runs the case that COMMAND adds only on that kernel.
on_kernel() { if [[ $(uname -r) == "$1".* ]]; then "${@:2}"; else long "${@:2}"; fi; }

ROOT_WORD='[.link, .sign // empty, .quota // .device // .comm // empty] | join(":")'

# expect_finding VICTIM CHAIN: the first finding has that chief victim, and a chain that matches the
# regular expression. The chain is written as for expect_chain.
expect_finding()
{
	local as_words='map(if .link == "wait" then "wait:\(.type)" else '"$ROOT_WORD"' end) | join(" ")'

	expect_match "the chief victim" "$(jq -r '.findings[0].victims[0].comm' explained)" "^$1\$"
	jq -r ".findings[0].chains[] | $as_words" explained >chains
	grep -Ex "$2" chains || fail "no chain matches '$2' among: $(<chains)"
	head -n 1 brief | grep -E "$1"
}

# Unless the run is quick, some entry of catch's has the root of the first finding.
expect_caught()
{
	# catch does not take the file of a short wait, which alone tells the disk of dirty pages.
	local word="$ROOT_WORD"' | sub("^dirty_limit.*"; "dirty_limit")'

	[ -e entries ] || return 0
	jq -r ".chain[-1]? | values | $word" entries | sort -u >roots
	grep -Fx "$(jq -r ".findings[0].root | $word" explained)" roots ||
		fail "catch has other roots: $(xargs <roots)"
}

# expect_lost TASK: the first finding gives it from 75% to 110% of the time of its slow calls.
expect_lost()
{
	local slow lost

	slow=$(awk -v task="$1" '$1 == task { sum += $3 } END { printf "%.0f", sum }' truth)
	lost=$(jq --arg task "$1" '[.findings[0].victims[] | select(.comm == $task).time] | add' explained)
	note "$1 lost $((lost / 1000000)) ms, and had slow calls of $((slow / 1000000)) ms"
	expect_range "the time lost" "$lost" $((slow * 75 / 100)) $((slow * 110 / 100))
}

expect_no_finding()
{
	expect_eq "the findings" "$(jq -r '[.findings[].text] | join("; ")' explained)" ""
	head -n 1 screen | grep '^No stall'
}

# look_for TYPE: lists the waits in flight in the background, once one of that type is 300 ms old.
look_for()
{
	await has_lasted "$1" &
	looker=$!
}

# The two looks are taken together, since the stall may be over before a second could start.
has_lasted()
{
	sleep 0.2
	lockstat waiting --no-user-stacks >now &
	lockstat waiting --json --no-user-stacks >trees
	wait $!
	jq -e --arg type "$1" 'any(.. | objects; .type == $type and .wait_max > 3e8)' trees >/dev/null
}
