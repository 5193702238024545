#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lockcon in the hardest places. SEED, ROUNDS, LOADS and STORM_SECONDS make a longer run.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

TORTURE=$here/../.tools/torture
HOOKED=(mutex_lock mutex_lock_nested mutex_unlock down_timeout rwsem_down_write_slowpath
	synchronize_rcu native_queued_spin_lock_slowpath queued_spin_lock_slowpath)

# An interrupt of the kernel's own may wait too, and its time is taken out of ours.
four_deep()
{
	local level name offset

	start_reader -a -l -t -v -L traffic_levels "${CSV[@]}"
	run_traffic nest contexts count=10 hold=20000
	stop_reader $reader
	for level in task:'' softirq:+0x4 hardirq:+0x8 nmi:+0xc; do
		offset=${level#*:} level=${level%:*}
		[ "$level" != softirq ] || ! is_rt || continue
		name="\[$level\]"
		[ "$level" != task ] || name='kworker[^,]*'
		grep -E "traffic_levels${offset/+/\\+}, spinlock, [0-9]+, $name, traffic_wait_at" report |
			awk -F, '{ n += $1; ns += $2 } END { printf "%d %.0f\n", n, ns }' >sums
		read -ra row <sums
		expect_eq "waits in the $level" "${row[0]}" 10
		expect_range "their time" "${row[1]}" $((truth[${level}_lo] * 9 / 10)) \
			"${truth[${level}_hi]}"
	done
}

# The runs begin with one CPU, and end with one.
hotplug()
{
	export -f set_cpus
	afterwards set_cpus 1
	set_cpus 0
	lockstat record -q -a --hold perf stat -x, -o counted \
		-e "lockcon/lock_contentions,kinds=$(kind_mask semaphore)/" bash -ec '
		set_cpus 1
		traffic wait mutex count=5
		traffic acquire down_expired count=20000 &
		set_cpus 0; set_cpus 1
		wait
		taskset 2 traffic acquire down_expired count=100
		set_cpus 0'
	lockstat report -l "${CSV[@]}"
	expect_waits ', traffic_empty, ' 20100
	expect_waits ', traffic_mutex, ' 5
	expect_range "perf's count" "$(grep -o '^[0-9]*' counted)" 20100 20110
	snapshot
	read_row '^lock [0-9]+ semaphore traffic_empty '
	expect_eq "the count in stats" "${col[contended]}" 20100
}

# The lock may have another address, and another name, at each load.
module_goes()
{
	local i

	lockstat record -q -a --hold sh -ec "for i in 1 2 3; do
		traffic wait mutex count=2 hold=20000 >reply\$i
		traffic wait spinlock; traffic hold rwsem_write
		rmmod lock_traffic; cat $STATS >stats; lockstat waiting -v
		insmod $here/module/lock_traffic.ko
	done"
	lockstat report -l -t -Y "$MUTEX" "${CSV[@]}"
	for i in 1 2 3; do
		read_truth reply$i
		find_row "^2, [0-9]{8,}, .*, ${truth[pid]}, traffic\$"
		expect_range "the time before unload $i" "${row[1]}" "${truth[total_lo]}" "${truth[total_hi]}"
	done
	snapshot
	read_row "^type $MUTEX "
	expect_range "the waits" "${col[contended]}" 6
}

fuzz_with()
{
	local counts rounds=${ROUNDS:-600}

	[ "${QUICK:-}" != 1 ] || rounds=300
	counts=$(fuzz "$1" "$rounds") || fail "'fuzz $1 $rounds': $counts"
	note "$counts"
}

# The seeds run at once, since a fuzzer spends most of its time waiting for grace periods.
fuzzer()
{
	local fuzzers=() i

	for i in 0 1 2; do
		fuzz_with $((3 * ${SEED:-1} - i)) &
		fuzzers+=($!)
	done
	traffic acquire down_expired count=4000000000 &
	for i in "${fuzzers[@]}"; do
		wait "$i"
	done
	kill $!
	fresh_state
	expect_working
}

calm()
{
	pkill -KILL -s 0 '^stress-ng'
	echo nop >$TRACING/current_tracer
	echo >$TRACING/set_ftrace_filter
	rmmod locktorture torture
} 2>/dev/null

# Starts whatever this kernel can run beside lockcon.
raise_storm()
{
	local function tracer=function_graph peers=(stress-ng perf)

	# See "A warning of the kernel's" in Documentation/dev/testing.rst.
	! has_lockdep || tracer=function

	afterwards calm
	nice -n 19 stress-ng -q --temp-path . --fork 1 --mmap 1 --mmap-bytes 4m --dentry 1 -t 0 &
	perf stat -a -o /dev/null -e 'tracepoint/config='"$(<$TRACING/events/lock/contention_begin/id)"/ &

	if [ -e $TRACING/set_graph_function ]; then
		for function in "${HOOKED[@]}"; do
			echo "$function" >>$TRACING/set_ftrace_filter || true
		done 2>/dev/null
		echo $tracer >$TRACING/current_tracer
		bpf_peer "${HOOKED[@]}" >attached &
		await test -s attached
		peers+=("the $tracer tracer" "BPF on $(<attached) functions")
	fi
	if [ -e "$TORTURE/locktorture.ko" ]; then
		insmod "$TORTURE/torture.ko"
		insmod "$TORTURE/locktorture.ko" torture_type=rwsem_lock nwriters_stress=2 \
			nreaders_stress=1 stat_interval=0 verbose=0
		peers+=(locktorture)
	fi
	note "beside ${peers[*]}"
}

# Each turn attaches and detaches other sources.
use_it()
{
	local waits=(traffic acquire down_expired count=3)

	case $(($1 % 7)) in
	0)	set_param acquires 1; "${waits[@]}" ;;
	1)	lockstat -a -o -v -M 64 "${waits[@]}" ;;
	2)	lockstat -a --hold -M 64 "${waits[@]}" ;;
	3)	set_param enable 0; set_param enable 1; "${waits[@]}" ;;
	4)	lockstat catch -q --over 5ms --dir stalls --dir-size 1M \
			sh -c "sleep 0.2; ${waits[*]}" ;;
	5)	lockstat explain -a -M 64 "${waits[@]}"; lockstat waiting -v ;;
	6)	lockstat record -a --user-stacks -M 64 "${waits[@]}"; lockstat explain lockstat.data ;;
	esac >/dev/null
	snapshot
	read_row '^lock [0-9]+ semaphore traffic_empty '
	expect_eq "the waits after load $1" "${col[contended]}" 3
}

storm()
{
	local loads start

	raise_storm
	renice -n -20 $BASHPID >/dev/null
	start=$SECONDS
	for ((loads = 0; loads < ${LOADS:-7} || SECONDS - start < ${STORM_SECONDS:-0}; loads++)); do
		unload
		load
		use_it "$loads"
	done
	note "$loads loads in $((SECONDS - start)) s"
}

add_case "waits in a task, a softirq, a hardirq and an NMI, nested" four_deep
add_case "CPUs come and go" hotplug
add_case "a module with contended locks comes and goes" module_goes
add_case "the fuzzer" fuzzer
long add_module_case "loading, attaching and unloading under stress, beside other tracers" storm
run_cases "$@"
