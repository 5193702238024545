#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Verdicts, budgets, chains and hangs, on waits that module/chain.c makes to order.
# shellcheck source=selftests/explain.sh
. "$(dirname "$0")/explain.sh"

# expect_time CONDITION TASK: the first such stall is as long as the last step of TASK.
expect_time()
{
	read_truth "$2.reply"
	expect_near "the time of $1" "$(jq "[.stalls[] | select($1)][0].wait_total" explained)" \
		"${truth[last]}" 5
}

three_locks()
{
	local tail

	start_recording
	start first cp
	await is_parked
	queue second bc
	queue third ab
	queue fourth a
	tail=$!
	look
	sleep 1
	echo N >$PARKED
	finish $tail
	expect_chain '.lock.name == "traffic_chain_a"' \
		"holder:third wait:$MUTEX holder:second wait:$MUTEX holder:first wait:delay delay"
	expect_time '.lock.name == "traffic_chain_a"' fourth
	expect_tree "delay first:delay second:$MUTEX third:$MUTEX fourth:$MUTEX"
}

# Only the last waiter is watched, and all the others began before the recording did.
through_unwatched_tasks()
{
	start first bp
	await is_parked
	queue second ab
	ln -s "$here/traffic" third
	(sleep 2; echo N >$PARKED) &
	lockstat record -q ./third chain a >reply
	explain_capture
	expect_chain '.lock.name == "traffic_chain_a"' \
		"holder:second wait:$MUTEX holder:first wait:delay delay"
	jq -e 'all(.stalls[].waiters[]; .waiter.comm != "second")' explained
}

deadlock()
{
	local one

	start_recording
	start one a...b
	one=$!
	queue two b...a
	await is_waiting $one
	queue bystander a
	sleep 0.3
	look
	finish
	expect_tree "deadlock:(one two:$MUTEX one|two one:$MUTEX two):$MUTEX"
	expect_eq "the deadlocks" "$(grep -c 'root: a deadlock' now)" 1
	grep 'bystander' now
	expect_chain '.in_flight > 0 and .class == "lock"' 'holder:.* deadlock'
	sed -n 2p screen | grep 'and the wait had not ended'
}

# ended_by STEP TYPE CHAIN
ended_by()
{
	ln -s "$here/traffic" waiter
	lockstat record -q ./waiter chain "$1" hold=500000 >waiter.reply
	explain_capture
	expect_chain ".lock.type == \"$2\"" "$3"
	expect_time ".lock.type == \"$2\"" waiter
	jq -e '.stalls[0].waiters[0].waiter.function | startswith("traffic_chain_step+")' explained
}

socket_lock()
{
	start_recording
	start owner sp
	await is_parked
	start waiter s
	sleep 1
	echo N >$PARKED
	finish $!
	expect_chain '.lock.type == "socket-lock"' 'waker:owner wait:delay delay'
	expect_time '.lock.type == "socket-lock"' waiter
}

only_when_asked()
{
	lockstat record -q traffic chain i hold=300000 >reply
	read_truth reply
	lockstat report "${CSV[@]}"
	no_row completion
	lockstat report --blocked "${CSV[@]}"
	expect_near "its time" "$(total_wait 'completion, traffic_chain_step')" "${truth[last]}" 5
	expect_eq "the lock time with --blocked" \
		"$(lockstat report --blocked --json | jq -c .run.locks)" \
		"$(lockstat report --json | jq -c .run.locks)"
	lockstat explain -i lockstat.data --json | jq -e 'all(.rows[]; .lock.type != "completion")'
	lockstat -Y completion -o -t "${CSV[@]}" traffic chain i hold=300000 >reply
	expect_waits ', 0, \[softirq\]$' 1
}

behind_a_writer()
{
	local tails=()

	start_recording
	start reader rp
	await is_parked
	queue writer w
	for _ in 1 2 3; do
		queue late r
		tails+=($!)
	done
	look
	sleep 0.5
	echo N >$PARKED
	finish "${tails[@]}"
	expect_tree 'delay reader:delay late:rwsem:R'
	grep -E '^ +3 x late have waited' now
	grep 'queued behind the writer writer .*; likely held for reading by reader' now
	expect_chain '.lock.name == "traffic_rwsem"' 'queued_writer:writer holder:reader wait:delay delay'
}

# The taker is this shell's child, which is still there when another task releases the lock.
released_by_another()
{
	start_recording
	cp "$(command -v bash)" taker
	./taker -c "echo hold keep_rwsem >$RUN; : >kept; until [ -e over ]; do sleep 0.2; done" &
	await test -e kept
	queue waiter w
	sleep 0.5
	ln -s "$here/traffic" rescuer
	./rescuer hold give_rwsem
	finish $!
	touch over
	expect_chain '.lock.name == "traffic_rwsem"' 'holder:taker left_held'
	lockstat report -o -t -L traffic_rwsem "${CSV[@]}"
	expect_waits ', taker$' 1
	no_row rescuer
}

# The wait began before the recording, and other waits end meanwhile.
hang_comes_first()
{
	start holder ap
	await is_parked
	queue stuck a
	start_recording -a -Y "$MUTEX,semaphore"
	traffic wait semaphore count=10 hold=30000
	finish
	echo N >$PARKED
	jq -e '.stalls[0] | .lock.name == "traffic_chain_a" and .in_flight == 1' explained
	expect_chain '.lock.name == "traffic_chain_a"' 'holder:holder wait:delay delay'
	jq -e '.run.duration as $run | .stalls[] | select(.lock.name == "traffic_chain_a") |
		.wait_total > 0.95 * $run' explained
}

# A subshell takes the semaphore, makes the file "kept", and holds on until "over" exists.
# This has a task wait behind that subshell for $1 seconds, or 1.5, and ends the recording.
wait_behind_shell()
{
	await test -e kept
	traffic hold semaphore hold=1 &
	sleep "${1:-1.5}"
	touch over
	finish $!
}

# The quota is that of the cgroup above the holder's.
quota()
{
	local outer=/sys/fs/cgroup/lockcon-outer

	start_recording
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $outer/inner
	afterwards rmdir $outer/inner
	echo "10000 100000" >$outer/cpu.max
	(
		echo 0 >$outer/inner/cgroup.procs
		echo hold keep >$RUN
		: >kept
		until [ -e over ]; do :; done
		echo hold give >$RUN
	) &
	wait_behind_shell
	expect_chain '.lock.name == "traffic_semaphore"' 'holder:\S+ throttled:/lockcon-outer'
	grep 'taker unknown; released by' screen
}

# The workers' parent is watched too. It sleeps for as long as one worker lives.
budget()
{
	local lifetime asleep running queued lines

	lockstat explain --json --output explained --overhead 50 stall mixed_time >truth
	# From 6.12, schedstat may count the parent's one long sleep as a wait for a CPU.
	read -r lifetime asleep running queued < <(awk '!$1 { $4 = 0 }
		{ for (i = 1; i <= 4; i++) sum[i] += $i }
		!$1 { sum[1] += $3 + $4 }
		$1 > longest { longest = $1 }
		END { printf "%.0f %.0f %.0f %.0f\n", sum[1] + longest, sum[2] + longest, sum[3], sum[4] }' truth)
	read -ra lines < <(jq -r '.budget | [.running, .cpu_wait, .locks + .grace + .blocked, .asleep] |
		"\(.[0]) \(.[1]) \(.[3]) \(add)"' explained)
	note "running, CPU wait, asleep and all: ${lines[*]}; truth: $running $queued $asleep $lifetime"
	expect_near "the time running" "${lines[0]}" "$running" 5
	expect_near "the wait for a CPU" "${lines[1]}" "$queued" 5
	expect_near "the sum" "${lines[3]}" "$lifetime" 5
	# usleep() also waits for a CPU.
	expect_range "the time asleep" "${lines[2]}" $((asleep * 80 / 100)) $((asleep * 105 / 100))
}

# lockstat preempts the command in the middle of its exit, and stops the run.
exiting_command()
{
	local mode=/sys/kernel/debug/sched/preempt

	if grep -qs ' full' $mode; then
		afterwards sh -c "echo $(grep -oP '\(\K\w+' $mode) >$mode"
		echo full >$mode
	fi
	for _ in 1 2 3; do
		taskset 1 chrt -f 1 lockstat explain --no-user-stacks --json --output explained \
			chrt -o 0 sleep 0.3
		expect_range "the time asleep" "$(jq .budget.asleep explained)" 250000000
	done
}

# budget_line LINE COMMAND...: the line has the time that the command says it has waited.
budget_line()
{
	lockstat explain --json --output explained "${FINE[@]}" "${@:3}" >reply
	read_truth reply
	expect_near "the line $1" "$(jq ".budget.$1" explained)" "${truth[$2]}" 10
}

# nothing_matters ARGUMENT...
nothing_matters()
{
	lockstat explain --output screen "$@"
	cat screen
	expect_match "the verdict" "$(<screen)" '^No stall'
	! grep -E '^(1\. |Finding)' screen || fail "it has not stopped at the verdict"
}

own_waits()
{
	local first

	start_recording
	first=$reader
	# The first reader records the second's waits for RCU, and leaves out its own.
	start_reader explain -a -Y rcu -E 20 --json --output own
	stop_reader $reader
	stop_reader $first
	lockstat report -t -Y rcu "${CSV[@]}"
	find_row ", $reader, lockstat"
	no_row ", $first, lockstat"
}

# The holder wakes up hundreds of times in one hold, and is asleep for most of it.
# Emulated under KASAN, a lap of its loop runs for 4 ms, so it must sleep well over that.
many_switches()
{
	start_recording
	(
		echo hold keep >$RUN
		: >kept
		exec {never}<> <(:)
		until [ -e over ]; do read -rt 0.015 -u $never || true; done
		echo hold give >$RUN
	) &
	wait_behind_shell 4
	expect_chain '.lock.name == "traffic_semaphore"' 'holder:\S+ asleep'
	jq -e '.stalls[] | select(.lock.name == "traffic_semaphore") |
		.blame.unknown < 0.15 * .wait_total and .blame.asleep > 0.5 * .wait_total' explained
}

# A new trampoline of ftrace's takes the memory of the init functions that were freed last.
no_stale_function()
{
	unload
	modprobe -r ext4 || true
	modprobe ext4
	load
	lockstat record -q sh -c \
		'traffic chain .au hold=1000000 & sleep 0.5; traffic chain a; wait' >/dev/null
	explain_capture
	jq -r '.stalls[].chains[][-1].functions[]?.function' explained | sort -u >sampled
	grep -x traffic_churn sampled
	expect_eq "the functions of modules that never ran" \
		"$(grep -E '^(ext4|jbd2|mbcache|crc16)|_init(_|$)' sampled)" ""
}

add_case "a chain of three locks" three_locks
add_case "a chain leads through tasks that are not watched" through_unwatched_tasks
add_case "a deadlock of two" deadlock
add_case "the waker is an interrupt" ended_by i completion 'interrupt:softirq'
add_case "the waker is a worker" ended_by k work 'waker:kworker/\S+ running'
add_case "a socket's lock" socket_lock
add_case "tables have blocked waits only when asked" only_when_asked
add_case_if '! is_rt' "a kernel without PREEMPT_RT" "readers behind a queued writer" behind_a_writer
add_case_if '! is_rt && ! has_lockdep' "neither PREEMPT_RT nor lockdep" \
	"the taker is blamed, and not the releaser" released_by_another
add_case "a hang comes first" hang_comes_first
add_case_if "! kernel_before 6 18 || has_kprobes" "kprobes" \
	"a holder is throttled by a quota above its cgroup" quota
add_case "the budget agrees with schedstat" budget
add_case "the budget has a command that is still exiting" exiting_command
add_case "the budget's line for locks" budget_line locks total_hi \
	traffic wait semaphore count=5 hold=200000
add_case "the budget's line for blocked waits" budget_line blocked last traffic chain i hold=800000
add_case "no wait matters in a busy loop" nothing_matters \
	bash -c 'while ((SECONDS < 2)); do :; done'
# Starting the command is not idle: its waits take up to 50 ms in an emulated guest. On
# PREEMPT_RT, an idle guest's CPUs also spin on run queue locks for more than the verdict allows.
add_case_if '! is_rt' "a kernel without PREEMPT_RT" \
	"no wait matters on an idle machine" nothing_matters -a sleep 5
add_case_if '! is_builtin && ! has_lockdep && has_ext4' "ext4, no lockdep, and lockcon as a module" \
	"a sample in a trampoline does not get the name of a freed function" no_stale_function
add_case "lockstat leaves out its own waits" own_waits
add_case "a holder that switches hundreds of times" many_switches
run_cases "$@"
