# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# What the tests of chains share, besides reader.sh.
# shellcheck source=selftests/reader.sh
. "$(dirname "${BASH_SOURCE[0]}")/reader.sh"

# Explains lockstat.data: as text in "screen", and as JSON in "explained".
explain_capture()
{
	lockstat explain -i lockstat.data | tee screen
	lockstat explain -i lockstat.data -E 20 --json >explained
	[ ! "${VERBOSE:-}" ] || sed 's/^/# /' screen >&3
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
start_recording() { start_reader record -q "${@:--a}"; }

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
	lockstat waiting --json >trees
	lockstat waiting >now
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
