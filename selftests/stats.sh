#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The stats file's format and sums, and the parameters that control it.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

format()
{
	local before

	snapshot
	expect_eq "the first line" "$(head -1 stats)" "version 1"
	expect_eq "malformed lines" "$(awk '
		BEGIN { split("version 2 timestamp 2 since 2 enabled 2 hooks 2 source 3 total 9 " \
			"inlined 2 type 9 lock 12 task 11 grace 12 grace_task 11 waiting 5 " \
			"loss 3 halted 2 lacks 2 lock_name 10 grace_name 10 " \
			"long_type 7 long_total 7", w)
			for (i = 1; i in w; i += 2) fields[w[i]] = w[i + 1] }
		!/^(#|$)/ && NF != fields[$1]' stats)" ""
	expect_eq "the losses" "$(awk '$1 == "loss" { printf "%s ", $2 }' stats)" \
		"$(printf '%s ' recursion rcu_idle unknown_type no_slot too_deep no_begin no_end \
			ancestry sample hook depot journal hold)"
	expect_eq "the sources" "$(field source contention) $(field source acquires)" "on off"
	read_row "^total locks "
	expect_eq "acquires, while not measured," "${col[acquires]}" -
	before=$(awk '$1 == "timestamp" { print $2 }' stats)
	snapshot
	expect_range timestamp "$(awk '$1 == "timestamp" { print $2 }' stats)" $((before + 1))
}

procfs()
{
	run_traffic wait semaphore count=3
	snapshot
	cat /proc/lockcon/stats >proc
	expect_eq "the row in procfs" "$(grep traffic_semaphore proc)" "$(grep traffic_semaphore stats)"
	lock_row semaphore proc
	expect_eq contended "${col[contended]}" 3
}

private()
{
	expect_refusal "Permission denied" as_nobody cat /proc/lockcon/stats
	expect_refusal "Permission denied" as_nobody tee $PARAMS/reset <<<1
	run_traffic wait mutex
	snapshot
	! grep -E 'ffff[0-9a-f]{12}' stats || fail "the file shows an address"
}

odd_comm()
{
	local name=$'a b\\\n'

	ln -s "$here/traffic" "$name"
	"./$name" wait semaphore >reply
	read_truth reply
	snapshot
	task_row "${truth[pid]}"
	expect_match "the row" "${col[line]}" ' a\\040b\\134\\012 '
}

# expect_sums TOTAL LEAST REGEX...: each set of rows adds up to that total.
expect_sums()
{
	local rows sums

	read_row "^total $1 "
	expect_range "contended of $1" "${col[contended]}" "$2"
	for rows in "${@:3}"; do
		sums=$(awk -v rows="^$rows" '$0 ~ rows { for (i = 0; i < 6; i++) sum[i] += $(NF - i) }
			END { printf "%.0f %.0f %.0f %.0f", sum[5], sum[4], sum[3], sum[0] }' stats)
		expect_eq "the sum of the '$rows' rows" "$sums" \
			"${col[contended]} ${col[failed]} ${col[total]} ${col[spin]}"
	done
}

rows_add_up()
{
	local way

	set_param acquires 1
	for way in $(ways) rcu srcu; do
		traffic wait "$way" count=2 hold=100 >/dev/null
	done
	traffic wait mutex fail=1 >/dev/null
	traffic wait raw_spinlock nest=1 >/dev/null
	perf bench sched messaging -g 2 -l 20 >/dev/null
	set_param enable 0
	snapshot
	expect_sums locks 25 'type [^ ]*(lock|mutex|sem)' 'lock ' 'task '
	expect_sums grace 2 'type s?rcu' 'grace ' 'grace_task '
}

# long_line TAG NAME: the five counts on that line of the snapshot.
long_line() { sed -n "s/^$1 $2 //p" stats; }

# A busy host can lengthen a wait, so each threshold is compared with both of traffic's bounds.
long_waits()
{
	local hold i least=(0 0 0 0 0) most=(0 0 0 0 0) over

	for hold in 0 2000 20000 200000 1000000; do
		run_traffic wait semaphore hold=$hold
		for i in "${!least[@]}"; do
			least[i]=$((least[i] + (truth[total_lo] > 10 ** (6 + i))))
			most[i]=$((most[i] + (truth[total_hi] > 10 ** (6 + i))))
		done
	done
	run_traffic wait srcu hold=20000
	set_param enable 0
	run_traffic wait semaphore hold=20000
	snapshot
	read -ra over < <(long_line long_type semaphore)
	note "${over[*]}, of at least ${least[*]} and at most ${most[*]}"
	for i in "${!least[@]}"; do
		expect_range "the waits over 10^$i ms" "${over[i]}" "${least[i]}" "${most[i]}"
	done
	expect_match "the grace periods" "$(long_line long_total grace)" '^[1-9][0-9]* [1-9]'
	expect_eq "the total for locks" "$(long_line long_total locks)" "$(awk '
		$1 == "long_type" && $2 !~ /rcu/ { for (i = 3; i <= 7; i++) sum[i] += $i }
		END { print sum[3], sum[4], sum[5], sum[6], sum[7] }' stats)"
	lockstat stats --prometheus >metrics
	grep -x "lockcon_long_waits_total{.*\"semaphore\",over_seconds=\"1\"} ${over[3]}" metrics

	set_param reset 1
	snapshot
	expect_eq "unmeasured locks" "$(long_line long_total locks)" "- - - - -"
	expect_eq "unmeasured grace periods" "$(long_line long_total grace)" "- - - - -"
	set_param enable 1
	snapshot
	expect_match "the locks after a reset" "$(long_line long_total locks)" '^[0-9]+ [0-9]+ 0 0 0$'
}

reset()
{
	local id since

	run_traffic wait semaphore count=3 hold=20000
	snapshot
	lock_row semaphore
	id=${col[id]}
	since=$(awk '$1 == "timestamp" { print $2 }' stats)
	set_param reset 1
	run_traffic wait semaphore count=2
	snapshot
	expect_range since "$(awk '$1 == "since" { print $2 }' stats)" "$since"
	lock_row semaphore
	expect_eq contended "${col[contended]}" 2
	[ "${col[id]}" != "$id" ] || fail "the id $id was used twice"
	read_row "^type semaphore "
	expect_eq "the type's count" "${col[contended]}" 2
	expect_range "the type's maximum" "${col[max]}" "${truth[max_lo]}" "${truth[max_hi]}"
}

switch_off()
{
	run_traffic wait semaphore count=3
	set_param enable 0
	run_traffic wait semaphore count=5
	snapshot
	grep -Eq '^enabled +0$' stats
	expect_eq "the source" "$(field source contention)" off
	lock_row semaphore
	expect_eq "contended while off" "${col[contended]}" 3
	set_param enable 1
	run_traffic wait semaphore count=4
	snapshot
	lock_row semaphore
	expect_eq "contended once on again" "${col[contended]}" 7
}

bad_values()
{
	local name

	for name in enable silent_waits return_probes acquires reset; do
		expect_refusal "Invalid argument" set_param $name maybe
	done
}

# acquisitions WAY FUNCTION
acquisitions()
{
	local before type_before

	set_param acquires 1
	run_traffic wait "$1"
	snapshot
	lock_row "$1"
	before=${col[acquires]}
	read_row "^type $(way_type "$1") "
	type_before=${col[acquires]}
	run_traffic acquire "$2" count=100000
	snapshot
	lock_row "$1"
	expect_eq "the lock's new acquisitions" $((col[acquires] - before)) 100000
	task_row "${truth[pid]}"
	expect_range "the task's acquisitions" "${col[acquires]}" 100000 105000
	read_row "^type $(way_type "$1") "
	expect_range "the type's new acquisitions" $((col[acquires] - type_before)) 100000
}

uncountable()
{
	set_param acquires 1
	run_traffic wait pcpu_read
	snapshot
	read_row "^type pcpu-sem:R "
	expect_eq "the type's acquires" "${col[acquires]}" -
	lock_row pcpu_read
	expect_eq "the lock's acquires" "${col[acquires]}" -
}

hooks_on_demand()
{
	local none idle

	unload
	none=$(hooks)
	load silent_waits=1
	idle=$(hooks)
	! grep -E '^(_raw_|mutex_|down|up|rt_)' /sys/kernel/tracing/enabled_functions ||
		fail "a lock function is hooked while idle"
	set_param acquires 1
	expect_range "hooks with acquires=1" "$(hooks)" $((idle + 15))
	set_param enable 0
	expect_eq "hooks with enable=0" "$(hooks)" "$none"
	set_param enable 1
	set_param acquires 0
	expect_eq "hooks with acquires=0" "$(hooks)" "$idle"
	perf_stat -e lock-contentions cat /sys/kernel/tracing/enabled_functions
	expect_eq "hooks under lock-contentions" "$(grep -c '^[^[:space:]]' reply)" "$idle"
	perf_stat -e lock-acquires cat /sys/kernel/tracing/enabled_functions
	grep -Eq "$MUTEX_LOCK" reply
	expect_eq "hooks after perf" "$(hooks)" "$idle"
	lockstat explain -a lockstat explain -a true >reply 2>&1
	set_param enable 0
	expect_eq "hooks after two readers at once" "$(hooks)" "$none"
}

memory()
{
	local before taken

	unload
	before=$(settled_memory)
	load
	run_traffic wait mutex
	taken=$(($(settled_memory) - before))
	note "$taken KiB with $(nproc --all) CPUs"
	expect_range "KiB taken" $taken 1 $((8192 + 128 * $(nproc --all)))
}

add_case "every line has its documented form" format
add_case "procfs has the same file" procfs
add_case "other users get nothing, and root no addresses" private
add_case "a task's name is escaped" odd_comm
add_case "rows add up to the totals" rows_add_up
add_case "long waits are counted by length" long_waits
add_case "reset starts again from zero" reset
add_case "enable=0 stops the counters and keeps them" switch_off
add_case "parameters refuse bad values" bad_values
add_case "acquires=1: a spinlock, by lock, task and type" acquisitions raw_spinlock raw_spin_lock
add_case "acquires=1: a mutex, by lock, task and type" acquisitions mutex mutex_lock
add_case "acquires=1: an rwsem, by lock, task and type" acquisitions rwsem_read down_read
add_case_if '! is_patched' "the ftrace hooks" "acquires=1: what cannot be counted is a dash" \
	uncountable
add_case_if '! is_patched' "the ftrace hooks" "lock functions are hooked only while wanted" \
	hooks_on_demand
add_module_case "memory is within 8 MiB and 128 KiB a CPU" memory

run_cases "$@"
