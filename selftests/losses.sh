#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each loss counter rises by as much as was dropped, and what was not dropped stays true.
#
# patch.sh has "recursion". The unit tests in kernel/tests have "no_slot", which takes
# over 8,000 threads, and "rcu_idle", which no working kernel causes.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

# The module's limits.
MAX_ANCESTORS=128
DEPOT_WORDS=$((4 * 1024 * 1024 / 8))
MAX_STACK=64

# Each case begins with the counters at zero.
lost()
{
	snapshot
	field loss "$1"
}

# expect_footer LOSS: the run's footer, in the file "said", gives the same count as stats.
expect_footer()
{
	expect_match "the footer" "$(<said)" "events lost on the whole machine:.* $1=$(lost "$1")( |\$|"$'\n)'
}

# pretended LOSS WAITS SCRIPT: a run of SCRIPT loses one event, and has so many WAITS that count.
pretended()
{
	lockstat -l "${NOTES[@]}" sh -c "traffic pretend $3 count=30; traffic pretend plain" 2>said
	expect_eq "the loss" "$(lost "$1")" 30
	expect_footer "$1"
	expect_eq "the waits" "$(awk -F, '/ traffic_pretended/ { n += $1 } END { print n }' report)" \
		$((30 * $2 + 1))
}

# waits_at_depth GENERATIONS
waits_at_depth()
{
	lockstat -t -Y semaphore "${CSV[@]}" mess deep "$1" traffic acquire down_expired count=50 2>said
}

ancestry()
{
	waits_at_depth $((MAX_ANCESTORS - 4))
	expect_waits ', traffic$' 50
	expect_eq "the loss within the limit" "$(lost ancestry)" 0
	waits_at_depth $MAX_ANCESTORS
	no_row ', traffic$'
	expect_eq "the loss beyond it" "$(lost ancestry)" 50
	expect_footer ancestry
}

sample()
{
	run_traffic overlap "$(</sys/bus/event_source/devices/lockcon/type)" count=200
	expect_range "the page faults" "${truth[count]}" 200 210
	# A lock that the kernel itself takes during the handler is lost in the same way.
	expect_range "the loss" "$(lost sample)" "${truth[count]}" $((truth[count] + 5))
}

# An interrupt that waits for a spinlock during the other kprobe's handler is missed too.
hook()
{
	traffic probed outside count=20
	expect_eq "the loss outside another kprobe" "$(lost hook)" 0
	traffic probed inside count=50
	expect_range "the loss inside one" "$(lost hook)" 50 55
	read_row '^lock [0-9]+ spinlock traffic_probed_lock '
	expect_eq "the waits that were seen" "${col[contended]}" 20
}

# A stack takes a word for each frame, and one or two more.
depot()
{
	local stacks=8500

	lockstat -v --max-stack $MAX_STACK -M 32768 -Y semaphore -E 1 --json \
		traffic exceed stacks count=$stacks | grep '^{' >report
	expect_range "the loss" "$(lost depot)" $((stacks - DEPOT_WORDS / (MAX_STACK + 1))) \
		$((stacks - DEPOT_WORDS / (MAX_STACK + 2)))
	expect_eq "the waits, and the loss that the run reports" \
		"$(jq -r '.run | "\(.locks.contended) \(.losses.depot)"' report)" "$stacks $(lost depot)"
}

# Each of the waits is long for a watch, and so needs a sample.
journal()
{
	local stalls=30000 told

	lockstat catch --json --over 1ms -Y blocked -S traffic_pass_time >entries 2>said &
	reader=$!
	await grep -q 'watching for waits over' said
	kill -STOP $reader
	taskset 1 stall many_stalls $stalls
	kill -CONT $reader
	kill -TERM $reader
	wait $reader
	grep 'came too fast' entries
	told=$(jq -s 'map(select(.event == "ended" or .event == "left_out").contended) | add' entries)
	note "$told waits were told of, and $(lost journal) samples lost"
	expect_range "the waits that were told of" "$told" 1000 $((stalls - 1000))
	# A wait has several samples, such as its waker, its user stack and its time on a run queue.
	expect_range "the loss" "$(lost journal)" $((stalls * 98 / 100 - told)) $((6 * stalls))
}

# While the table is full, other tasks' holds are lost too.
hold()
{
	local held=20000

	lockstat --hold -Y semaphore "${CSV[@]}" -F acquired traffic exceed holds count=$held 2>said
	find_row ', traffic_hold_all\+'
	note "${row[0]} of $held holds were timed"
	expect_range "the holds that were timed" "${row[0]}" $((held / 2)) $((held - 1))
	expect_range "the loss" "$(lost hold)" $((held - row[0])) $((held - row[0] + 200))
	# The table stays full after the run has stopped, until its hooks are gone.
	expect_match "the footer" "$(<said)" "events lost on the whole machine:.* hold=([0-9]+)"
	expect_range "the run's loss" "${BASH_REMATCH[1]}" $((held - row[0])) "$(lost hold)"
}

add_case "unknown_type: a flag from a later kernel" pretended unknown_type 0 new_flag
add_case "unknown_type: a new mixture of flags" pretended unknown_type 0 new_mixture
add_case "too_deep: a fifth wait inside four others" pretended too_deep 4 too_deep
add_case "no_begin: an end alone" pretended no_begin 0 no_begin
add_case "no_end: an inner wait that never ends" pretended no_end 1 no_end
add_case "ancestry: a waiter too many forks deep" ancestry
add_case "sample: a lock that is taken while perf is busy" sample
add_case_if '! is_patched && [ -e /sys/kernel/debug/kprobes ]' "a kprobe on the spinlock's slow path" \
	"hook: a wait inside another kprobe's handler" hook
add_case "depot: more stacks than fit" depot
long add_case "journal: a reader that has stopped" journal
add_case "hold: more locks held than fit" hold
run_cases "$@"
