#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The history and the metrics of catch, and choosing tasks by name. MINUTES makes a longer run.
# shellcheck source=selftests/disk.sh disable=SC2016
. "$(dirname "$0")/disk.sh"

SLICE=/sys/fs/cgroup/lockcon-system.slice
ID=5e3f0123456789abcdef0123456789abcdef0123456789abcdef0123456789ab

make_cgroup()
{
	mkdir -p "$SLICE/$1"
	afterwards await rmdir "$SLICE/$1"
}

# run_in CGROUP COMMAND...
run_in() { sh -c 'echo 0 >"$0/cgroup.procs"; exec "$@"' "$SLICE/$1" "${@:2}"; }

# watch_run COMMAND...: runs it under catch, which keeps its history in "stalls".
watch_run()
{
	lockstat catch --json --dir stalls --prometheus metrics.prom >>entries 2>said &
	reader=$!
	await grep -q 'watching for waits over' said
	"$@"
	kill -TERM $reader
	wait $reader
}

# explain_history OPTION...: as explain_capture.
explain_history()
{
	lockstat explain stalls "$@" | tee brief screen
	lockstat explain stalls "$@" --json >explained
	[ ! "${VERBOSE:-}" ] || sed 's/^/# /' brief >&3
}

metric() { awk -v name="$1" '$1 == name { printf "%.0f", $2 * 1e9 }' metrics.prom; }

two_services()
{
	run_in "docker-$ID.scope" sh -c 'timeout 1 sh -c "while :; do :; done" || true' &
	run_in shop.service env -C slow stall mutex_over_sync >truth
	wait $!
}

last_night()
{
	local slow

	make_disk
	mount_disk
	delay 0 100
	make_cgroup shop.service
	make_cgroup "docker-$ID.scope"
	watch_run two_services
	[ ! "${KEEP:-}" ] || cp stalls/history-* "$KEEP"
	explain_history --since 1min --until now --unit shop
	expect_finding committer "wait:event waker:committer wait:\S+ io:$disk"
	expect_lost committer
	grep -F 'committer (shop.service) lost' brief
	grep -F "I/O on $disk (lockcon, on $PWD/slow), which is slow" brief
	grep '^gap: no history from' brief
	expect_eq "the host" "$(jq -r .run.host explained)" "$(uname -n)"
	lockstat explain stalls -p stall | grep '^committer (shop.service) lost'
	lockstat explain stalls --container 5e3f >brief
	grep '^sh ran for' brief
	! grep committer brief || fail "the container has another's tasks"
	expect_eq "who may read it" "$(stat -c %a stalls stalls/* | sort -u | xargs)" "600 700"

	# One task at a time is in fdatasync(), for about a third of the time of all.
	slow=$(awk '$1 == "committer" { sum += $3 } END { printf "%.0f", sum / 3 }' truth)
	expect_near "the metric" "$(metric \
		'lockcon_stalled_seconds_total{cgroup="/lockcon-system.slice/shop.service",root="io"}')" \
		"$slow" 25
	expect_range "the stalls" "$(metric 'lockcon_stalls_total{root="io"}')" 1000000000 2000000000
	jq -c '[.event, .time, .contended, (.chain[]? | .link, .function, .comm)]' entries
	expect_eq "the entries" "$(jq -r 'select(any(.waiters[]?; .comm == "committer")).event' entries |
		xargs)" "ongoing ended"
}

hang()
{
	flock lock sleep 25 &
	await grep -q FLOCK /proc/locks
	from=$EPOCHSECONDS
	cp "$(command -v flock)" standby
	./standby lock true
}

# The wait spans whole periods, in which it neither begins nor ends.
long_wait()
{
	local from

	watch_run hang
	from=$(((from + 11) / 10 * 10))
	explain_history --since @$from --until @$((from + 10))
	expect_finding standby 'wait:file-lock holder:flock asleep'
	expect_near "the time lost" "$(jq '.findings[0].time' explained)" 10000000000 2
	lockstat report stalls -Y file-lock --by-name "${CSV[@]}"
	expect_waits ', standby' 1
	expect_near "the whole wait" "$(total_wait ', standby')" 24500000000 5
	expect_eq "the entries" "$(jq -r 'select(.waiters[0].comm == "standby").event' entries | xargs)" \
		"ongoing ended"
}

by_name()
{
	ln -s "$here/traffic" cashier
	make_cgroup shop@1.service
	run_in shop@1.service ./cashier wait semaphore count=200 hold=100000 >/dev/null &
	await pgrep -x cashier
	for choice in '-p cashier' '--unit shop' '-G lockcon-system.slice/shop*'; do
		read -ra choice <<<"$choice"
		lockstat explain "${choice[@]}" sleep 0.6 >screen
		grep '^cashier (pid [0-9]*, shop@1.service) lost' screen
	done
	expect_refusal 'nearest: cashier' lockstat explain -p cahsier true
	expect_refusal 'nearest: shop@1.service' lockstat waiting --unit shopp
	kill "$(pgrep -x cashier)"
	wait $! || true
}

# systemd removes a service's cgroup at a restart, and makes a new one.
restarted()
{
	ln -s "$here/traffic" cashier
	ln -s "$here/traffic" stranger
	make_cgroup shop.service
	make_cgroup shop.service2
	start_reader --unit shop --by-name -Y semaphore "${CSV[@]}"
	run_in shop.service ./cashier wait semaphore count=3 >/dev/null
	await rmdir "$SLICE/shop.service"
	mkdir -p "$SLICE/shop.service/inner"
	run_in shop.service/inner ./cashier wait semaphore count=4 >/dev/null
	run_in shop.service2 ./stranger wait semaphore >/dev/null
	await rmdir "$SLICE/shop.service/inner"
	stop_reader $reader
	expect_waits ', cashier' 7
	! grep stranger report || fail "another service's waits are counted"
}

# An agent in a container has the host's cgroups mounted, but not in its cgroup namespace.
from_a_container()
{
	ln -s "$here/traffic" cashier
	make_cgroup shop.service
	make_cgroup agent.service
	run_in agent.service unshare -C lockstat --unit shop --by-name -Y semaphore "${CSV[@]}" &
	await pgrep -x lockstat
	reader=$(pgrep -xo lockstat)
	await is_recording "$reader"
	./cashier wait semaphore count=2 >/dev/null
	run_in shop.service ./cashier wait semaphore count=3 >/dev/null
	kill -INT "$reader"
	wait $!
	expect_waits ', cashier' 3
}

# By their weights, the spinner gets a turn once in minutes.
starve()
{
	ln -s "$(command -v sh)" spinner
	taskset -c 1 ./spinner -c 'while :; do :; done' &
	await pgrep -x spinner
	chrt --idle -p 0 $!
	timeout 25 taskset -c 1 nice -n -20 sh -c 'while :; do :; done' || true
	sleep 0.2
	awk '{ print $2 }' /proc/$!/schedstat >truth
	kill $!
}

long_starvation()
{
	watch_run starve
	explain_history -p spinner
	expect_near "the time lost" "$(jq '[.findings[].time] | add' explained)" "$(<truth)" 10
}

killed()
{
	lockstat catch --dir stalls 2>said &
	reader=$!
	await grep -q 'watching for waits over' said
	start victim t doing=asleep hold=500000
	await sh -c 'lockstat explain stalls 2>&1 | grep "^victim lost .* active time"'
	kill -KILL $reader
	head -c 100 stalls/history-* >part
	cat part >>"$(echo stalls/history-*)"
	lockstat explain stalls | grep '^victim lost'
}

# family PID FILE: that file in /proc of the process, and of each of its children.
family() { for pid in "$1" $(pgrep -P "$1"); do cat "/proc/$pid/$2"; done; }
anonymous_kib() { family "$1" status | awk '/^RssAnon/ { sum += $2 } END { print sum }'; }
cpu_ms() { family "$1" schedstat | awk '{ sum += $1 } END { printf "%d", sum / 1e6 }'; }

churn_until()
{
	while ((SECONDS < $1)); do
		env -C slow stall mutex_over_sync
		contend directory 4 1
		stall many_stalls 200
	done >/dev/null
}

measure()
{
	local part

	for part in 1 2 3 4; do
		churn_until $((SECONDS + ${MINUTES:-2} * 15))
		sizes[part]=$(anonymous_kib "$reader")
		note "after $SECONDS s: ${sizes[part]} KiB, $(cpu_ms "$reader") ms of CPU," \
			"$(cat stalls/history-* | wc -c) bytes of history"
	done
}

flat_memory()
{
	local sizes=()

	make_disk
	mount_disk
	delay 0 20
	watch_run measure
	expect_range "lockstat's memory in KiB" "${sizes[4]}" 0 $((sizes[2] + 8192))
	lockstat explain stalls --json | jq -e '.run.history.missing == 0'
}

disk_case "a service's stall is in the history and in the metrics" last_night
add_case "processes, units and patterns choose tasks" by_name
add_case "a unit is followed through a restart" restarted
add_case "a unit outside the cgroup namespace" from_a_container
long add_case "a long wait is divided among the periods" long_wait
long add_case "a long wait for a CPU counts in full" long_starvation
long add_case "the history outlives a catch that is killed" killed
long disk_case "memory is flat, with the history on" flat_memory
run_cases "$@"
