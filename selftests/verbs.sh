#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Captures, targets, intervals, and the other verbs of lockstat, on known traffic.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

LOAD='traffic wait semaphore count=10 step=300; traffic relay semaphore hold=20000'

# A live run inside the recording sees the very same waits.
same_as_live()
{
	local view=(-Y semaphore -x ',' "$@")

	lockstat record -q lockstat "${view[@]}" --output live sh -c "$LOAD" >reply
	chmod a+r lockstat.data
	as_nobody lockstat report "${view[@]}" -i - <lockstat.data >saved
	grep -q traffic saved
	diff live saved
}

# Each recording takes its own time of a release, so only the sums can be equal.
saved_holders()
{
	lockstat record -q -o - traffic wait mutex count=20 hold=5000 2>reply >saved
	read_truth reply
	lockstat report saved -t -o -Y "$MUTEX" "${CSV[@]}"
	expect_range "the holder's time" "$(total_wait ", ${truth[holder]}, traffic_holder")" \
		$((truth[total_lo] * 95 / 100)) "${truth[total_hi]}"
	lockstat report saved -o -v | grep -A4 '^=== owner stack trace ===$' | grep traffic_release
	lockstat report saved --json | jq -e --arg kernel "$(uname -r)" --argjson cpus "$(nproc)" \
		'.run | .kernel == $kernel and .cpus == $cpus and .duration > 100e6'
}

recording_keeps_things()
{
	local status=0

	lockstat record -q --hold --no-holders traffic hold mutex count=7
	lockstat record -q -L traffic_mutex sh -c 'traffic wait mutex; traffic wait rt_mutex; exit 3' ||
		status=$?
	expect_eq "the status" $status 3
	expect_eq "the locks" "$(lockstat report -cqx, -F contended | cut -d, -f1,4)" "1, traffic_mutex"
	expect_refusal "cannot run" lockstat record -q no-such-command
	lockstat report lockstat.data.old -F acquired -lqx, | grep '^7, .*, traffic_mutex, '
	expect_eq "the files" "$(echo lockstat*)" "lockstat.data lockstat.data.old"
}

# Waits are for the semaphore on CPU 1, and for the mutex on CPU 2.
two_loads() { taskset 1 traffic wait semaphore count=3; taskset 2 traffic wait mutex count=4; }

only_semaphore()
{
	expect_waits ', semaphore, traffic_wait_semaphore' 3
	no_row traffic_wait_mutex
}

by_cpu()
{
	local cpus=0

	(($(nproc) < 4)) || cpus=0,2-3
	start_reader -C $cpus "${CSV[@]}"
	two_loads
	stop_reader $reader
	only_semaphore
	expect_refusal 'lacks' lockstat -C 999 true
}

# by_task OPTION: of three shells that each wait in their own task, two are watched.
by_task()
{
	local way pids=()

	for way in semaphore rt_mutex mutex; do
		mkfifo "$way"
		{ read -r <"$way"; exec traffic wait "$way" count=3; } &
		pids+=($!)
	done
	start_reader "$1" "${pids[0]},${pids[1]}" "${CSV[@]}"
	echo >mutex
	echo >semaphore
	wait "${pids[0]}" "${pids[2]}"
	echo >rt_mutex
	wait "${pids[1]}" $reader
	only_semaphore
	expect_waits 'rt-mutex, traffic_wait_rt_mutex' 3
}

by_cgroup()
{
	local parent=/sys/fs/cgroup/lockcon-parent

	mkdir $parent
	start_reader -a -G lockcon-parent/ --lock-cgroup -Y "semaphore,$MUTEX" "${CSV[@]}"
	traffic wait mutex count=400 hold=10
	(in_cgroup 'lockcon-parent/=new, one'; traffic wait semaphore count=3 hold=200000)
	rmdir $parent/*/
	stop_reader $reader
	find_row ', /lockcon-parent/=new\\054 one$'
	expect_range "its waits" "${row[0]}" 3 100
	no_row ', /$'
	expect_refusal 'no cgroup' lockstat -G nonsense true
}

# The command is outside the cgroup, and only sets the length of the run.
cgroup_alone()
{
	local said='no task was watched'

	mkdir /sys/fs/cgroup/lockcon-service
	lockstat explain -G lockcon-service traffic wait semaphore | grep -i "^$said"
	lockstat -G lockcon-service true | grep "^$said"
	lockstat catch -G lockcon-service true 2>&1 | grep 'no task is in the cgroups'

	park semaphore
	echo "$parked" >/sys/fs/cgroup/lockcon-service/cgroup.procs
	lockstat explain -G lockcon-service sleep 0.3 | tee screen
	grep -A1 '^traffic (pid [0-9]*) lost ' screen | grep 'It waited for traffic_semaphore'
	unpark
}

# As in a container that CRIU has restored.
time_namespace()
{
	local began

	began=$(date +%s)
	touch file
	unshare -T --monotonic 100000 lockstat catch --json --output entries sh -c \
		"traffic chain Ip & until grep -q Y $PARKED; do sleep 0.05; done
		traffic chain I >reply & sleep 1; echo N >$PARKED; wait" 9<file
	cat entries
	expect_range "the longest wait" "$(jq -s 'map(.wait_max) | max' entries)" 100000000 \
		$((($(date +%s) + 1 - began) * 1000000000))
	expect_range "the earliest time of day" \
		"$(jq -s 'map(.time) | min / 1e9 | floor' entries)" "$began" "$(date +%s)"
	grep -F "\"$PWD/file\"" entries
}

# Each task leaves other bytes after the NUL of the same name.
unpadded_names()
{
	lockstat catch --json --output entries sh -c \
		"traffic chain ap & until grep -q Y $PARKED; do sleep 0.05; done
		for i in 1 2 3; do traffic chain na & done; sleep 1; echo N >$PARKED; wait"
	cat entries
	expect_eq "the most names in an entry of the mutex" "$(jq -s 'map(select(.chain[0].lock ==
		"traffic_chain_a").waiters | length) | max' entries)" 1
}

# As in a container: a cgroup namespace, with its own root mounted in the usual place.
contained()
{
	(in_cgroup lockcon-box; exec unshare -Cm sh -c \
		'umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && exec "$@"' sh "$@")
}

cgroup_namespace()
{
	local inner=/sys/fs/cgroup/lockcon-box/inner

	mkdir -p $inner
	afterwards rmdir $inner
	park semaphore
	echo "$parked" >$inner/cgroup.procs
	contained lockstat waiting -G inner -qx, >report
	find_row ", $parked, traffic, /inner, "
	echo "$parked" >/sys/fs/cgroup/cgroup.procs
	contained lockstat waiting -qx, >report
	find_row ", $parked, traffic, \[cgroup 1\], "
	unpark
	contained lockstat --lock-cgroup -Y semaphore "${CSV[@]}" traffic wait semaphore count=3
	expect_waits ', /$' 3
}

cgroup_v1()
{
	lockstat --lock-cgroup true 2>said
	expect_eq "what is said with version 2" "$(<said)" ""
	unshare -m sh -ec 'umount /sys/fs/cgroup; mount -t tmpfs none /sys/fs/cgroup
		mkdir /sys/fs/cgroup/old /sys/fs/cgroup/unified
		mount -t cgroup -o none,name=lockcon none /sys/fs/cgroup/old
		mount -t cgroup2 none /sys/fs/cgroup/unified
		lockstat --lock-cgroup true; lockstat -G / true; lockstat true' 2>said
	expect_eq "the warnings" "$(grep -c 'version 1' said)" 2
}

by_address()
{
	lockstat -M 32 -a -L "$(awk '$3 == "traffic_semaphore" { print $1 }' /proc/kallsyms)" \
		"${CSV[@]}" sh -c 'contend directory 8 1; traffic wait semaphore count=3' 2>footer
	only_semaphore
	no_row overflow
}

pid_namespace()
{
	unshare -pf lockstat --pairs -Y semaphore "${CSV[@]}" traffic wait semaphore count=3 \
		hold=60000 >reply
	expect_waits ', 2, traffic, /, 0, traffic_holder, /$' 3
	grep '^pid=2 ' reply
}

intervals()
{
	lockstat record -q -I 0.2 lockstat -I 0.2 -Y semaphore "${CSV[@]}" \
		traffic wait semaphore count=100 hold=10000 >reply
	lockstat report -I 0.4 -Y semaphore -qx, -F contended >saved
	for file in report saved; do
		cat $file
		expect_range "the intervals" "$(grep -vc total $file)" 3
		expect_eq "their sums" "$(awk -F, '!/total/ { n += $2; ns += $3 }
			END { printf "%d %.0f", n, ns }' $file)" \
			"$(awk -F, '/^total/ { print 100, $3 + 0 }' OFMT=%.0f CONVFMT=%.0f $file)"
	done
}

# Wait N takes N ms at least. Each rank moves by no more than all the delays together.
percentiles()
{
	local slack

	lockstat -Y semaphore -qx, -F p50,p90,p99 --output report \
		traffic wait semaphore count=100 hold=1000 step=1000 >reply
	read_truth reply
	top_row
	slack=$((truth[total_hi] - 5050000000))
	expect_range p50 "${row[0]}" 49000000 $((51000000 + slack))
	expect_range p90 "${row[1]}" 88000000 $((92000000 + slack))
	expect_range p99 "${row[2]}" 97000000 "${truth[max_hi]}"
}

# A semaphore's waiter never spins. A mutex's would, for as long as its holder runs.
explain()
{
	lockstat explain -v --output screen \
		traffic wait semaphore count=10 hold=100000 doing=in_io >reply
	read_truth reply
	cat screen
	expect_range "lines" "$(wc -l <screen)" 16 48
	sed -n 2p screen | grep '^It waited for traffic_semaphore '
	grep -A6 -E '^1\. traffic_semaphore .*: ([89].|100)% of active time' screen >first
	grep -E 'waits +10 in .*; 0\.[0-9]+ waiting on average; 0% spinning, 100% asleep' first
	grep -E 'waiters +traffic in traffic_wait_semaphore\S+ during write\(\) 100%' first
	grep -E 'up\(\) by +traffic_holder in traffic_release_semaphore\S+ 100%' first
	grep -E 'doing +asleep in I/O' first
	grep -F "traffic (${truth[pid]}), released by traffic_holder (${truth[holder]})" first
}

compare()
{
	lockstat record -q -o a traffic wait semaphore count=10 hold=50000
	lockstat record -q -o b sh -c 'traffic wait semaphore count=2 hold=50000; sleep 1'
	lockstat diff a b -t -Y semaphore --json | jq -e '.before.duration as $a | .after.duration as $b |
		.rows | length == 1 and (.[0] | .waiter.comm == "traffic" and .change < 0 and
		(.rate_before * $a / 1e9 | round) == 10 and (.rate_after * $b / 1e9 | round) == 2)'
}

counters()
{
	run_traffic wait semaphore count=6
	lockstat stats -L traffic_semaphore "${CSV[@]}"
	expect_waits ', traffic_semaphore, semaphore$' 6
	expect_range "the time" "${row[1]}" "${truth[total_lo]}" "${truth[total_hi]}"
	lockstat stats --prometheus --output lockcon.prom
	grep -x 'lockcon_lock_waits_total{lock="traffic_semaphore",type="semaphore"} 6' lockcon.prom
}

# The module keeps totals for 4096 locks, so each flood retires some of the flood before it. A wait
# has no name if it overflowed the probes' table, or if the Bloom filter of contended locks took
# its lock for a known one.
lasting_counters()
{
	local waits=0 before=0 named nameless

	run_traffic wait semaphore count=6
	for _ in 1 2 3; do
		traffic flood locks count=3000 >reply
		waits=$((waits + 3000))
		lockstat stats --prometheus -E 5000 --output metrics
		named=$(awk '/^lockcon_lock_waits_total.*"lock@traffic_wait_in_vain/ { print $2 }' metrics)
		snapshot
		nameless=$(awk '/^lock_name +(overflow|semaphore) +- / { n += $5 } END { print n }' stats)
		expect_range "the waits for the flood's locks" "$named" $((waits - nameless)) $waits
		expect_range "those since the last scrape" $((named - before)) 0
		before=$named
		grep -x 'lockcon_lock_waits_total{lock="traffic_semaphore",type="semaphore"} 6' metrics
	done
	note "$nameless of $waits waits had no name"
	read_row '^lock retired '
	expect_range "the waits in retired rows" "${col[contended]}" 1
}

checks()
{
	lockstat check >screen || true
	sed '/does not work/q' screen | grep 'Finding who held a lock'
	set_param enable 0
	expect_refusal 'does not work:.*in the background.*What to do: Write 1' lockstat check
}

with_installed() { unshare -m sh -c "mount --bind root/lib/modules /lib/modules && $1"; }

installed()
{
	local incapable='setpriv --bounding-set -sys_module' modules

	modules=/lib/modules/$(uname -r)
	unload
	mkdir -p "root$modules"
	cp "$MODULE" "root$modules"
	depmod -b root 2>/dev/null
	expect_refusal 'no CAP_SYS_MODULE' with_installed "$incapable lockstat true"
	expect_refusal 'no CAP_SYS_MODULE' with_installed 'unshare -r lockstat true'
	# The sysctl cannot be unset, so a file stands in for it.
	echo 1 >one
	expect_refusal 'modules_disabled is set' with_installed \
		"mount --bind one /proc/sys/kernel/modules_disabled && $incapable lockstat true"
	with_installed 'lockstat true'
	is_loaded
}

press() { tmux -S socket send-keys "$@"; }

# in_terminal WIDTH HEIGHT COMMAND
in_terminal()
{
	# A server that outlived a failed case would keep the whole run waiting.
	afterwards tmux -S socket kill-server
	LC_ALL=C.UTF-8 tmux -S socket -f /dev/null new-session -d -x "$1" -y "$2" \
		"$3; echo status \$?; read -r _"
}

top()
{
	traffic wait semaphore count=100000 hold=30000 &
	traffic wait mutex count=1000 hold=300000 doing=in_io &
	traffic wait rt_mutex count=1000 hold=100000 &
	in_terminal 80 24 'lockstat top -L traffic_semaphore,traffic_mutex'
	await screen_has '^  \| +[^ ]+\| [0-9.]+ waiting: .*traffic'
	await screen_has 'traffic_mutex \(.*\) *$'
	head -n 1 screen | grep -E '^([0-9] x )?traffic .*lost'
	[ ! "${VERBOSE:-}" ] || sed 's/^/# /' screen >&3
	expect_match "the first row" "$(sed -n 15p screen)" ' traffic_[a-z]+ \([a-z-]+\) *$'
	press s s
	await screen_has 'sorted by avg_wait'
	press s
	await screen_has 'sorted by contended'
	sed -n 15p screen | grep traffic_semaphore
	press Down Enter
	await screen_has 'doing +asleep in I/O'
	grep -E '^2\. traffic_mutex' screen
	! grep -F ... screen || fail "a line of the explanation is cut"
	press Escape
	await screen_has 'Enter open'
	press q
	await screen_has '^status 0'
	press Enter
	expect_refusal 'needs a terminal' lockstat top
}

# One task waits throughout some intervals, and then no more.
top_of_a_hang()
{
	in_terminal 80 24 'lockstat top -L traffic_semaphore -I 2'
	await screen_has '^Starting'
	park semaphore
	await screen_has '[^ ]{3}\| 1\.0 waiting: traffic \(pid '$parked
	unpark
	await screen_has '[^ ]{3} *\| earlier: traffic'
	await screen_has '^No stall'
	press q
	await screen_has '^status 0'
}

narrow_terminal()
{
	lockstat record -q traffic wait semaphore
	# Both reports must stay on the screen, however long their footers are.
	in_terminal 70 60 'lockstat report -Y semaphore; NO_COLOR=1 lockstat report -Y semaphore'
	await screen_has '^status 0'
	expect_eq "whole rows" "$(grep -cE '^ +1 .* traffic_wait_semaphore\+0x[0-9a-f]+$' screen)" 2
	expect_eq "bold headings" "$(tmux -S socket capture-pane -pe | grep -c $'\e\\[1m')" 1
	press Enter
	expect_eq "escape codes in a pipe" "$(lockstat report | tr -cd '\033')" ""
}

add_case "a capture reads like the live run: by stack" same_as_live -v
add_case "a capture reads like the live run: by lock, task and cgroup" same_as_live -l -t \
	--lock-cgroup -F p50,p99,wait_min -S traffic_relay,wait_once
add_case "a capture has the holders, and says where it is from" saved_holders
add_case "record keeps the old file, the status and the filters" recording_keeps_things
add_case "-C picks CPUs" by_cpu
add_case "-p takes a list" by_task -p
add_case "--tid takes a list" by_task --tid
add_case "-G takes in a cgroup that comes and goes during the run" by_cgroup
add_case "-G alone says what to watch, and an empty cgroup is no all-clear" cgroup_alone
add_case_if '[ -e /proc/self/timens_offsets ]' "time namespaces" \
	"in a time namespace, lengths, times of day and paths are true" time_namespace
add_case "a name that the kernel has not padded is one name" unpadded_names
add_case "in a cgroup namespace, paths start at its root" cgroup_namespace
add_case "cgroups of version 1 get a warning" cgroup_v1
add_case "-L with an address keeps other locks out of the table" by_address
add_case "pids are those of the reader's namespace" pid_namespace
add_case "intervals add up to the total" intervals
long add_case "percentiles of known waits" percentiles
add_case "explain" explain
add_case "diff" compare
add_case "stats" counters
add_case "Prometheus counters by lock outlive the rows" lasting_counters
add_case "check" checks
add_module_case "an installed module is loaded, or the reason is given" installed
add_case "top, in a terminal" top
long add_case "top keeps the last minute of a finding" top_of_a_hang
add_case "a report fits its terminal, and honours NO_COLOR" narrow_terminal
run_cases "$@"
