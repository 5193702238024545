#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lockcon on an untidy machine: it does no harm there, and known traffic still reads true.
# THREADS sets the size of the crowd.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

CGROUPS=/sys/fs/cgroup
SEMAPHORES=lockcon/lock_contentions,kinds=$(kind_mask semaphore)/
TRACED=(mutex_lock mutex_lock_nested mutex_unlock up rwsem_down_write_slowpath synchronize_rcu)

now() { echo "${EPOCHREALTIME/./}000"; }

# expect_known WHAT REGEX: that row of the report has the count and the time in truth[].
expect_known()
{
	find_row "$2"
	expect_eq "the count $1" "${row[0]}" "${truth[count]}"
	expect_range "the time $1" "${row[1]}" "${truth[total_lo]}" "${truth[total_hi]}"
}

# expect_blamed WHAT REGEX: those rows have 95% of the time in truth[], and no more than all.
expect_blamed()
{
	expect_range "the blame $1" "$(total_wait "$2")" $((truth[total_lo] * 95 / 100)) \
		"${truth[total_hi]}"
}

# look_at_parked TIMES: "lockstat waiting" and the stats file both show one known wait, with
# its waiter and its holder. Each look visits every task on the machine.
look_at_parked()
{
	local holders=() i

	park mutex
	for ((i = 0; i < $1; i++)); do
		lockstat waiting -v -qx, >report
		find_row ", traffic_mutex, .*, traffic_wait_mutex\+[^,]*, $parked, traffic, "
		expect_match "the waiter's stack" "${row[15]}" '^traffic_wait_mutex[^:]*:wait_once'
		holders+=("${row[12]}")
	done
	snapshot
	grep "^waiting $MUTEX $parked traffic_mutex " stats
	unpark
	for i in "${holders[@]}"; do
		expect_eq "the holder" "$i" "${truth[holder]}"
	done
}

# known_waits COMMAND...: COMMAND runs known traffic, and fills truth[].
known_waits()
{
	"$@" traffic wait semaphore count=10 hold=20000 >reply
	read_truth reply
}

is_zombie() { grep -q '^State:.Z' "/proc/$1/status"; }

# One of the zombies has waited for a lock. It keeps its row, and waits no longer.
zombies()
{
	start_mess zombies 100
	sh -c 'traffic wait semaphore count=3 >waited & exec sleep 600' &
	await test -s waited
	read_truth waited
	await is_zombie "${truth[pid]}"
	lockstat stats -t "${CSV[@]}"
	find_row ", ${truth[pid]}, traffic\$"
	expect_range "the zombie's waits" "${row[0]}" 3
	expect_range "their time" "${row[1]}" "${truth[total_lo]}"
	look_at_parked 1
	read_truth waited
	no_row ", ${truth[pid]}, |, mess, "
}

# Each of the flood's tasks waits once and exits.
exits_and_migrations()
{
	start_mess churn
	start_reader record -q -a
	traffic flood tasks count=100 &
	look_at_parked 3
	wait $!
	run_traffic wait semaphore count=10 migrate=1
	stop_reader $reader
	expect_eq "the migrations" "${truth[migrations]}" 10
	lockstat report -t -Y semaphore "${CSV[@]}"
	expect_known "of the task that migrated" ", ${truth[pid]}, traffic\$"
	match_rows '^1, .*, traffic_errand$'
	expect_eq "the tasks that waited once" ${#matches[@]} 100
}

keep() { echo hold keep >$RUN && : >kept; }
give() { [ ! -e kept ] || { rm kept && echo hold give >$RUN; }; }

# Leaves the task $holder with the semaphore, and busy on the second CPU until let_go.
start_holder()
{
	afterwards give
	(
		in_cgroup lockcon-holder
		taskset -p 2 $BASHPID >/dev/null
		keep
		until [ -e go ]; do :; done
		echo hold give >$RUN
		rm kept
	) &
	holder=$!
	await test -e kept
}

let_go()
{
	: >go
	wait "$holder" "$mess"
}

is_stopped() { grep -q '^State:.T' "/proc/$holder/status"; }
stop_holder() { kill -STOP "$holder" && await is_stopped; }
continue_holder() { kill -CONT "$holder"; }

is_frozen() { grep -qx 'frozen 1' $CGROUPS/lockcon-holder/cgroup.events; }
freeze_holder() { echo 1 >$CGROUPS/lockcon-holder/cgroup.freeze && await is_frozen; }
thaw_holder() { echo 0 >$CGROUPS/lockcon-holder/cgroup.freeze; }

start_hog()
{
	start_mess hog 1
	hog=$mess
}

stop_hog() { kill -KILL "$hog"; }

# detained STATE DETAIN RESUME: a waiter is behind a holder that cannot run. All of the wait
# is that holder's, and most of it is in STATE.
detained()
{
	local began least most

	taskset -p 1 $BASHPID >/dev/null
	start_reader record -q -a
	start_holder
	"$2"
	most=$(now)
	start_mess crowd 1 $RUN 'hold keep' 'hold give'
	began=$(now)
	sleep 1
	lockstat waiting -v -qx, >report
	find_row ', traffic_semaphore, semaphore, .*, mess, '
	expect_range "the wait so far" "${row[1]}" $((10 ** 9)) $(($(now) - most))
	least=$(($(now) - began))
	"$3"
	let_go
	most=$(($(now) - most))
	stop_reader $reader

	lockstat report -t -o -Y semaphore "${CSV[@]}" -F "wait_total,$1"
	find_row ", $holder, "
	expect_range "the holder's time" "${row[0]}" $least $most
	expect_range "its time $1" "${row[1]}" $((least / 2)) "${row[0]}"
}

# Attaching and detaching hooks waits for every CPU, the hog's included.
beside_hog()
{
	taskset -p 1 $BASHPID >/dev/null
	start_hog
	lockstat -a --hold -l -Y semaphore "${CSV[@]}" -F contended,failed perf stat -x, -o counted \
		-e "$SEMAPHORES" traffic acquire down_expired count=100
	expect_waits ', traffic_empty, ' 100
	grep '^100,' counted
}

# Leaves WRITERS threads of the task $mess in write() on a frozen filesystem, until it thaws.
freeze_writers()
{
	mount_ext4
	fsfreeze -f frozen
	start_mess crowd "$1" frozen/file x
}

frozen_filesystem()
{
	local least

	start_reader record -q -a --hold
	freeze_writers 20
	least=$(now)
	lockstat waiting -v -Y pcpu-sem -qx, >report
	match_rows ', pcpu-sem:R, .*, mess, .*ksys_write'
	expect_eq "the writers that are waiting" ${#matches[@]} 20
	least=$(($(now) - least))
	fsfreeze -u frozen
	wait "$mess"
	stop_reader $reader
	lockstat report -l -Y pcpu-sem:R "${CSV[@]}"
	expect_waits . 20
	expect_range "the shortest" "${row[2]}" $least
}

# The process of the threads is a zombie, since its first thread has exited.
crowd()
{
	local slotless threads=2000

	# Under lockdep and emulation, that many take too long.
	! has_lockdep || threads=300
	threads=${THREADS:-$threads}
	afterwards give
	keep
	start_reader record -q -a
	start_mess crowd "$threads" $RUN 'hold keep' 'hold give'
	await is_zombie "$mess"
	snapshot
	slotless=$(field loss no_slot)
	expect_eq "the waits in stats, and those with no slot" \
		$(($(grep -c '^waiting semaphore .* traffic_semaphore ' stats) + slotless)) "$threads"
	lockstat waiting -v -qx, >report
	expect_eq "the threads that are waiting" "$(grep -c ', mess, ' report)" "$threads"
	give
	wait "$mess"
	stop_reader $reader
	lockstat report -l -Y semaphore "${CSV[@]}"
	expect_waits ', traffic_semaphore, ' $((threads - slotless))
}

# come_and_go N [SCRIPT]: runs SCRIPT in a cgroup and on a mount that last no longer.
come_and_go()
{
	mkdir "$CGROUPS/lockcon-$1" "mount-$1"
	(
		echo 0 >"$CGROUPS/lockcon-$1/cgroup.procs"
		exec unshare -m sh -c "mount -t tmpfs none mount-$1 && cd mount-$1 && ${2:-:}"
	)
	rmdir "$CGROUPS/lockcon-$1" "mount-$1"
}

keep_coming_and_going()
{
	local n=100

	while come_and_go $((n++)); do sleep 0.5; done
}

# A cgroup that went before it could be named is shown by its id, which is its inode's number.
cgroups_and_mounts()
{
	local n

	keep_coming_and_going &
	start_reader -a --lock-cgroup -Y semaphore "${CSV[@]}"
	for n in 1 2 3 4; do
		come_and_go $n "stat -c %i $CGROUPS/lockcon-$n
			exec traffic acquire down_expired count=${n}0" >"reply$n"
	done
	stop_reader $reader
	for n in 1 2 3 4; do
		expect_waits ", (/lockcon-$n|\[cgroup $(head -1 reply$n)\])\$" "${n}0"
	done
	look_at_parked 1
}

has_tracers() { has_kprobes && [ -e $TRACING/set_graph_function ]; }

stop_tracers()
{
	echo nop >$TRACING/current_tracer
	echo >$TRACING/set_ftrace_filter
	echo 0 >$TRACING/events/untidy/enable
	: >$TRACING/kprobe_events
}

# The function-graph tracer, the kretprobe and BPF's fexit each replace a return address.
# With all three on one function, lockcon can find no caller. So down() has only the last two.
start_tracers()
{
	afterwards stop_tracers
	grep -Ex "$(IFS='|' && echo "${TRACED[*]}")" $TRACING/available_filter_functions \
		>$TRACING/set_ftrace_filter
	echo function_graph >$TRACING/current_tracer
	printf '%s\n' 'p:untidy/entry down' 'r:untidy/return down' >$TRACING/kprobe_events
	echo 1 >$TRACING/events/untidy/enable
	bpf_peer down "${TRACED[@]}" >attached &
	await test -s attached
	note "BPF is on $(<attached) functions"
}

# In each round, the holder and the waiter each call down() once.
tracers()
{
	start_tracers
	known_waits lockstat record -q -a --hold
	expect_eq "the hits and misses of the kprobes" \
		"$(awk '{ printf "%s/%s ", $2, $3 }' $TRACING/kprobe_profile)" "20/0 20/0 "
	lockstat report -v -Y semaphore "${CSV[@]}"
	expect_known "by stack" ', traffic_wait_semaphore\+[^:]*:wait_once\+'
	lockstat report -o -Y semaphore "${CSV[@]}"
	expect_blamed "by function" ', traffic_release_semaphore\+'
	lockstat report --hold -Y semaphore "${CSV[@]}" -F acquired
	expect_waits ', traffic_hold_semaphore\+' 10
	look_at_parked 1
}

see_top()
{
	traffic wait semaphore count=100000 hold=30000 &
	afterwards tmux -S socket kill-server
	LC_ALL=C.UTF-8 tmux -S socket -f /dev/null new-session -d -x 100 -y 24 \
		'lockstat top -L traffic_semaphore; echo status $?; read -r _'
	await screen_has 'traffic_semaphore \('
	tmux -S socket send-keys Enter
	await screen_has 'released by traffic_holder'
	tmux -S socket send-keys q
	await screen_has '^status 0'
	kill -KILL $!
}

# The runs are nested, so that all of them watch the same waits. Timing holds slows every
# process down, so that run is the innermost.
see_runs()
{
	local csv=(-a -Y semaphore -q -x ',' -F 'contended,wait_total' --output)

	known_waits lockstat "${csv[@]}" by_all -l -t -v --lock-cgroup \
		lockstat "${csv[@]}" by_holder -o -t \
		lockstat explain -a -Y semaphore --output explained \
		perf stat -x, -o counted -e "$SEMAPHORES" \
		lockstat record -q -a --hold
	mv by_all report
	expect_known "by lock, task and stack" ", traffic_semaphore, .*, ${truth[pid]}, .*:wait_once"
	mv by_holder report
	expect_blamed "of the holder" ", ${truth[holder]}, traffic_holder\$"
	lockstat report --hold -Y semaphore "${CSV[@]}" -F acquired,hold_total
	expect_waits ', traffic_hold_semaphore\+' 10
	expect_range "the time held" "${row[1]}" "${truth[total_lo]}"
	grep -E 'waits +10 in ' explained
	grep -F "traffic (${truth[pid]}), released by traffic_holder (${truth[holder]})" explained
	grep '^10,' counted
}

# What see_runs has left in its capture and in the always-on counters.
see_afterwards()
{
	lockstat report -Y semaphore "${CSV[@]}"
	expect_known "in the capture" ', traffic_wait_semaphore\+'
	lockstat stats -Y semaphore "${CSV[@]}"
	expect_known "in the counters" ', traffic_semaphore, '
	lockstat record -q -o fewer traffic wait semaphore count=2
	lockstat diff lockstat.data fewer -l -Y semaphore --json |
		jq -e '.before.duration as $a | .after.duration as $b | .rows[] |
			select(.lock.name == "traffic_semaphore") |
			[.rate_before * $a, .rate_after * $b | . / 1e9 | round] == [10, 2]'
}

every_verb()
{
	lockstat check >tidy || true
	start_mess zombies 100
	start_mess churn
	(in_cgroup lockcon-holder; exec sleep 600) &
	await grep -q . $CGROUPS/lockcon-holder/cgroup.procs
	freeze_holder
	sleep 600 &
	kill -STOP $!
	keep_coming_and_going &
	! has_ext4 || freeze_writers 20

	see_runs
	see_afterwards
	look_at_parked 1
	see_top
	lockstat check >untidy || true
	grep -A1 'What works' untidy | grep 'waits for locks'
	diff tidy untidy
}

# Some of these cases keep a task waiting for longer than a hung task does.
add_slow_case() { add_case_if "${@:1:3}" with_sysctl kernel.hung_task_timeout_secs 300 "${@:4}"; }

add_case "zombies" zombies
add_case "tasks that exit and migrate" exits_and_migrations
long_in_lockdep add_case "a holder that is stopped" detained asleep stop_holder continue_holder
long_in_lockdep add_case "a holder in a frozen cgroup" detained asleep freeze_holder thaw_holder
long_in_lockdep add_case "a holder behind a real-time hog" detained preempted start_hog stop_hog
long_in_lockdep add_case "runs begin and end beside a real-time hog" beside_hog
long_in_lockdep add_slow_case has_ext4 "ext4 and the loop device" \
	"writers to a frozen filesystem" frozen_filesystem
long_in_lockdep add_case "a crowd of threads behind one lock" crowd
add_case "cgroups and mounts that come and go" cgroups_and_mounts
long add_case_if has_tracers "kprobe events and the function-graph tracer" \
	"other tracers on the same functions" tracers
long add_slow_case true '' "every verb, amid several of those at once" every_verb
run_cases "$@"
