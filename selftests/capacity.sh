#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Nothing is lost, and nothing grows without bound. TASKS sets the size of the churn.
# shellcheck source=selftests/explain.sh
. "$(dirname "$0")/explain.sh"

MAX_RUNS=16

sum_of_counts() { awk -F, '{ sum += $1 } END { print sum }' report; }

# late_hot_lock SIGNAL: STOP stands for a machine that is too fast for any reader.
late_hot_lock()
{
	start_reader -a -l -Y semaphore -S traffic_wait_in_vain "${CSV[@]}"
	kill "-$1" $reader
	traffic flood locks count=300000 hot=50000
	kill -CONT $reader
	stop_reader $reader
	expect_eq "all the waits" "$(sum_of_counts)" 350000
	find_row ', traffic_hot, semaphore$'
	note "$(wc -l <report) rows; the hot lock's has ${row[0]} waits"
	expect_range "those of the hot lock" "${row[0]}" 49000 50000
}

vmalloc_pages() { awk '/\[lockcon\]|lockcon_/ { sum += $2 } END { print sum / 4096 }' /proc/vmallocinfo; }

# Reads stats until it is killed, and keeps the size of each copy.
read_on()
{
	while snapshot; do
		grep -q '^loss hold' stats
		wc -l <stats >>sizes
	done
}

churn()
{
	local tasks=${TASKS:-3000} before half used

	before=$(vmalloc_pages)
	read_on &
	traffic flood tasks count="$tasks"
	half=$(settled_memory)
	traffic flood locks count="$tasks"
	traffic flood tasks count=$((tasks / 10))
	kill $!
	wait $! || true
	used=$(($(settled_memory) - half))

	snapshot
	read_row '^type semaphore '
	expect_range "the waits" "${col[contended]}" $((tasks * 21 / 10)) $((tasks * 21 / 10 + 20))
	expect_eq "the sums by lock and by task" "$(sum_of lock) $(sum_of task)" \
		"$(sum_of 'total locks') $(sum_of 'total locks')"
	expect_range "reads during the churn" "$(wc -l <sizes)" 3
	expect_range "the lines of the longest" "$(sort -n sizes | tail -1)" 2000 9500
	expect_eq "the tables' pages" "$(vmalloc_pages)" "$before"
	note "$(wc -l <sizes) reads; the kernel grew by $used KiB after the first $tasks tasks"
	# When full, the totals by lock and by task take 2 MiB. The debug kernel keeps what is
	# freed in quarantine.
	has_lockdep || expect_range "that growth" $((used > 0 ? used : 0)) 0 4096
}

# Of the contended column, in the lines that start with $1.
sum_of() { awk -v tag="$1 " 'index($0, tag) == 1 { sum += $(NF - 5) } END { print sum }' stats; }

all_at_once()
{
	local load='traffic wait semaphore count=30; cat /proc/lockcon/stats >stats' view

	lockstat record -q -a --hold \
		lockstat -l -Y semaphore -qx, --output by_lock \
		lockstat -v -Y semaphore -qx, --output by_stack \
		perf stat -x, -o outer -e "lockcon/lock_contentions,kinds=$(kind_mask semaphore)/" \
		perf stat -x, -o inner -e "lockcon/lock_contentions,kinds=$(kind_mask semaphore)/" \
		sh -c "while sleep 0.1; do cat $STATS; done >/dev/null & $load; kill \$!"
	lockstat report -L traffic_semaphore -qx, >recorded
	for view in by_lock by_stack outer inner recorded; do
		grep '^30,' $view || fail "$view: $(<$view)"
	done
	lock_row semaphore
	expect_eq "the count in stats" "${col[contended]}" 30
}

killed_reader()
{
	local before

	before="$(hooks) $(vmalloc_pages)"
	start_reader record -a --hold
	[ "$(hooks) $(vmalloc_pages)" != "$before" ] || fail "the run took nothing"
	kill -KILL $reader
	wait $reader || true
	expect_eq "hooks and pages" "$(hooks) $(vmalloc_pages)" "$before"
	is_builtin || unload
}

too_many_runs()
{
	local i

	for ((i = 0; i < MAX_RUNS; i++)); do
		start_reader -a -M 64 --output /dev/null
	done
	expect_refusal 'too many recordings.*end another' lockstat true
	stop_reader "$reader"
	lockstat -M 64 true
}

too_many_lists()
{
	mkfifo ready
	hoarder >ready &
	read -r files <ready
	expect_eq "the files that could list the waits" "$files" 64
	expect_refusal 'too many programs.*end one' lockstat waiting
	end_jobs
	lockstat waiting
}

# With 1 GiB of memory, the kernel allows fewer than 10,000 threads.
allow_threads() { with_sysctl kernel.threads-max $(($1 + $(sysctl -n kernel.threads-max))) true; }
note_peak() { note "the reader's peak: $(awk '$1 == "VmHWM:" { print $2 }' "/proc/$1/status") KiB"; }

blocked_crowd()
{
	local tasks=10000 explainer

	allow_threads $tasks
	prlimit --data=150000000 lockstat explain -a --json --output explained &
	explainer=$!
	await is_recording $explainer
	start owner sp
	await is_parked
	start_mess crowd $tasks $RUN 'chain s'
	look
	expect_eq "the blocked tasks" \
		"$(jq '[.. | select(.type? == "socket-lock").contended] | add' trees)" $tasks
	expect_range "the lines of 'waiting'" "$(wc -l <now)" 2 20
	echo N >$PARKED
	wait "$mess"
	note_peak $explainer
	stop_reader $explainer
	note "$(jq -c '[.run.losses, (.stalls[0] | .lock.type, .contended)]' explained)"
	jq -e ".run.losses.journal > 0 or .stalls[0].contended >= $tasks" explained
}

# The writers outnumber the module's slots. Once thawed, they all queue for the inode's lock.
long_queue()
{
	local writers=10000 explainer

	mount_ext4
	allow_threads $writers

	# The reader must see the queue drain. So it gets a real-time priority, against thousands of
	# runnable writers, and a CPU other than the one that wakes them all with interrupts off.
	prlimit --data=150000000 taskset 1 chrt -R -f 1 lockstat explain -av -E 10 --output screen &
	explainer=$!
	await is_recording $explainer
	fsfreeze -f frozen
	start_mess crowd $writers frozen/file x

	lockstat waiting -qx, >report
	expect_eq "the writers in 'waiting'" "$(grep -c ', mess, ' report)" $writers
	lockstat record -q -a --no-holders true 2>said
	grep 'more tasks may be waiting than have slots' said

	taskset 2 fsfreeze -u frozen
	wait "$mess"
	note_peak $explainer
	stop_reader $explainer
	cat screen
	# Each lock has a paragraph.
	awk -v RS= '/^[0-9]+\. super_block.s_writers /' screen >writers
	grep -E '^ +holders +fsfreeze in ' writers
	! grep -E '^ +holders .*mess in ' writers || fail "one writer is blamed for another's wait"
	awk -v RS= '/^[0-9]+\. inode.i_rwsem /' screen | grep -E '^ +holders +mess in '
	grep 'more tasks waited at once than had slots' screen
}

long add_case "350,000 waits for 300,000 locks, and the hot one last" late_hot_lock CONT
add_case "the same, with no time to read the table" late_hot_lock STOP
long add_case "short-lived tasks and locks" with_sysctl kernel.pid_max 1000 churn
add_case "runs, perf sessions and readers all at once" all_at_once
add_case "a killed reader leaves nothing behind" killed_reader
add_case "a run too many is refused" too_many_runs
add_case "a program that leaks open files cannot take more memory with each" too_many_lists
# So many threads take minutes under lockdep.
long add_case_if '! has_lockdep' "a kernel without lockdep" "10,000 blocked tasks take under 150 MB" \
	with_sysctl kernel.hung_task_timeout_secs 600 blocked_crowd
long add_case_if '! has_lockdep && has_ext4' "loop devices, ext4 and no lockdep" \
	"10,000 writers to a frozen filesystem take under 150 MB" \
	with_sysctl kernel.hung_task_timeout_secs 600 long_queue
run_cases "$@"
