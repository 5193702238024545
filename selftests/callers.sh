#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every wait is seen once, under its true caller, for as long as its waiter timed.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

hundred_waits()
{
	local filter=() total

	# RCU's own locks are waited for inside the call, and have their own rows.
	[[ $1 != *rcu* ]] || filter=(-S "traffic_wait_$1")
	lockstat "${CSV[@]}" -F contended,wait_total,wait_spin,wait_sleep "${filter[@]}" \
		traffic wait "$1" count=100 hold=5000 >reply
	read_truth reply
	find_row ", $(way_type "$1"), traffic_wait_$1\+0x[0-9a-f]+\$"
	expect_range "the count" "${row[0]}" 97 100
	total=${row[1]}
	[[ $1 != *rcu* ]] || total=$(total_wait .)
	expect_waited "the total" "$total"
	expect_eq "spinning and sleeping" $((row[2] + row[3])) "${row[1]}"
	case $1 in
	spinlock_first | rwlock_irq)	expect_eq "the sleeping" "${row[3]}" 0 ;;
	*_spin)				expect_range "the spinning" "${row[2]}" $((row[1] / 2)) ;;
	mutex | rwsem_* | *rcu*)	expect_range "the sleeping" "${row[3]}" $((row[1] / 2)) ;;
	esac
}

# The waiter's time has its wait for RCU too, which is not the lock's.
percpu_writer()
{
	lockstat "${CSV[@]}" traffic wait pcpu_write count=20 hold=5000 step=2000 >reply
	read_truth reply
	expect_waits ', pcpu-sem:W, traffic_wait_pcpu_write\+' 20
	expect_range "the total" "${row[1]}" "${truth[total_lo]}"
	expect_waited "the total with RCU" "$(total_wait traffic_wait_pcpu_write)"
}

# flavour FUNCTION: one that is built on another still counts once.
flavour()
{
	lockstat -Y rcu,srcu "${CSV[@]}" traffic acquire "$1" count=3 >reply
	read_truth reply
	expect_waits "rcu, traffic_$1\+" 3
	expect_range "the total" "${row[1]}" 1 "${truth[total_hi]}"
	expect_eq "the rows" "$(wc -l <report)" 1
}

# Detaching from a hook waits for Tasks-RCU, which modules cannot call.
tasks_rcu()
{
	lockstat -l -Y rcu "${CSV[@]}" sh -c "echo 1 >$PARAMS/acquires; echo 0 >$PARAMS/acquires"
	find_row ', synchronize_rcu_tasks_rude, rcu$'
	expect_eq "rude waits" "${row[0]}" 1
}

grace_names()
{
	local way

	lockstat -l "${CSV[@]}" sh -c \
		"$(printf 'traffic wait %s count=2;' rcu{,_expedited,_barrier} srcu{,_barrier})" >reply
	snapshot
	for way in rcu rcu_expedited rcu_barrier; do
		expect_waits ", $(way_lock $way), rcu\$" 2
		lock_row $way
	done
	expect_waits ', traffic_srcu, srcu$' 4
	lock_row srcu
	expect_eq "the count in stats" "${col[contended]}" 4
}

grace_by_task()
{
	lockstat -t "${CSV[@]}" traffic wait srcu count=7 >reply
	read_truth reply
	expect_waits ", ${truth[pid]}, traffic \[grace\]\$" 7
	snapshot
	read_row "^grace_task [0-9]+ ${truth[pid]} "
	expect_eq "the count in stats" "${col[contended]}" 7
}

# The shell's clock is the truth: most of this workload's time is RCU's.
mount_namespaces()
{
	local start=${EPOCHREALTIME/./} elapsed

	lockstat -Y rcu -S put_mnt_ns,namespace_unlock "${CSV[@]}" contend mounts 1 2
	elapsed=$(((${EPOCHREALTIME/./} - start) * 1000))
	find_row ', rcu, namespace_unlock\+'
	expect_range "the count" "${row[0]}" 10
	expect_range "the total" "${row[1]}" $((row[0] * 10000)) $elapsed
}

stacks()
{
	local hex='\+0x[0-9a-f]+' frames

	lockstat -v --max-stack 16 "${CSV[@]}" traffic wait "$1" count=5 >reply
	expect_waits ", $(way_type "$1"), traffic_wait_$1$hex, " 5
	expect_match "the stack" "${row[6]}" \
		"^traffic_wait_$1$hex:wait_once$hex:traffic_call_in$hex:.*:vfs_write$hex:"
	lockstat -v --max-stack 2 -S vfs_write --output report traffic wait "$1" >reply
	frames=$(grep -A3 "   traffic_wait_$1+" report | tr -d '\t' | sed '1d; s/+.*//' | xargs)
	expect_match "the frames below the row" "$frames" "^traffic_wait_$1 wait_once(\$| [0-9])"
}

# filtered OPTION VALUE WAY...: of three ways, only these are left.
filtered()
{
	lockstat "$1" "$2" "${CSV[@]}" \
		sh -c 'traffic wait semaphore; traffic wait rwsem_read; traffic wait srcu' >reply
	expect_eq "the callers" "$(grep -o 'traffic_wait_[a-z_]*' report | sort -u | xargs)" \
		"$(printf 'traffic_wait_%s\n' "${@:3}" | sort | xargs)"
}

# Another tracer has put a trampoline where the return address was.
beside_a_return_probe()
{
	printf 'r:lockcon_test/%s %s\n' down down srcu synchronize_srcu >$TRACING/kprobe_events
	echo 1 >$TRACING/events/lockcon_test/enable
	lockstat "${CSV[@]}" sh -c 'traffic wait semaphore count=3; traffic wait srcu count=4' >reply
	echo 0 >$TRACING/events/lockcon_test/enable
	: >$TRACING/kprobe_events
	expect_waits ', semaphore, traffic_wait_semaphore\+' 3
	expect_waits ', srcu, traffic_wait_srcu\+' 4
}

# With a program on a function's exit, BPF's trampoline is what calls that function.
beside_bpf()
{
	bpf_peer mutex_lock synchronize_srcu down_write rwsem_down_write_slowpath \
		hrtimer_nanosleep >attached &
	await test -s attached
	# PREEMPT_RT has no rwsem_down_write_slowpath().
	expect_range "the functions with programs" "$(<attached)" "$(is_rt && echo 4 || echo 5)"
	sleep 30 &
	lockstat "${CSV[@]}" sh -c "$(printf 'traffic wait %s count=3;' mutex srcu rwsem_write)" >reply
	for way in mutex srcu rwsem_write; do
		expect_waits ", $(way_type $way), traffic_wait_$way\+" 3
	done
	! lockstat waiting -v | grep nanosleep || fail "a sleeper is listed as waiting for a lock"
	snapshot
	lock_row mutex
	expect_match "the caller in stats" "${col[caller]}" '^traffic_wait_mutex\+'
}

# The wait ends as the run does. It is counted or it is in flight, and never both or neither.
ends_with_the_run()
{
	for _ in 1 2 3 4; do
		start_reader -a -l -L traffic_semaphore -Y semaphore "${NOTES[@]}" 2>footer
		park semaphore
		kill -INT $reader
		unpark
		wait $reader
		expect_eq "the waits" "$(cat report footer |
			grep -cE '^1, .*traffic_semaphore|still waiting: 1 for .*traffic_semaphore')" 1
	done
}

# What is on a running task's stack is left over from the last time that it slept.
running_holder()
{
	traffic wait mutex doing=running hold=1000000 count=100 >reply &
	await long_wait_listed
	# It may have been preempted, but it has not slept for half a second.
	! grep -E 'sleep|hrtimeout' holders || fail "the holder has an old stack"
}

long_wait_listed()
{
	lockstat waiting -v --json | jq -c '.rows[] | select(.wait_total > 5e8) | .holder' >holders
	grep -q traffic_holder holders
}

# A PI futex is an rt_mutex in the kernel, and the user program's own lock.
pi_futex()
{
	perf bench futex lock-pi -t 4 -r 20 >/dev/null &
	await eval "grep -qs futex_lock_pi /proc/$!/task/*/stack"
	for _ in 1 2 3; do
		! lockstat waiting -v | grep futex_lock_pi || fail "it is listed as a kernel lock"
	done
}

# lockstat's own run lies within what the shell timed.
starts_in_mid_wait()
{
	local start

	park "$1"
	sleep 1
	start=${EPOCHREALTIME/./}
	start_reader -a "${CSV[@]}"
	unpark
	stop_reader $reader
	expect_waits ", $(way_type "$1"), traffic_wait_$1\+" 1
	expect_range "the wait" "${row[1]}" 1 $(((${EPOCHREALTIME/./} - start) * 1000))
}

outlasts_the_run()
{
	local start unit=ms

	park "$1"
	sleep 1
	start=${EPOCHREALTIME/./}
	lockstat -a -l "${NOTES[@]}" true 2>footer
	start=$((${EPOCHREALTIME/./} - start))
	unpark
	no_row "$(way_lock "$1")"
	expect_match "the footer" "$(<footer)" \
		"still waiting: 1 for ([0-9]+)\.[0-9]+ (m?s), [0-9a-f]+ $(way_lock "$1") "
	unit=${BASH_REMATCH[2]}
	expect_range "the wait in $unit" "${BASH_REMATCH[1]}" 0 \
		$((start / $([ "$unit" = s ] && echo 1000000 || echo 1000)))
}

killed()
{
	local start=${EPOCHREALTIME/./}

	lockstat "${CSV[@]}" -F contended,wait_total,failed \
		traffic wait rwsem_write hold=50000 fail=1 kill=1 || true
	expect_waits ', traffic_wait_interruptible_rwsem_write\+' 1
	expect_eq "the failures" "${row[2]}" 1
	expect_range "the wait" "${row[1]}" 50000000 $(((${EPOCHREALTIME/./} - start) * 1000))
}

coverage()
{
	local expected="contention spinlock rwlock rwsem pcpu-sem rcu"

	! is_rt || expected="contention spinlock pcpu-sem rcu"
	set_param silent_waits 0
	lockstat --output report traffic wait spinlock_first count=3 >reply
	expect_eq "lockstat's sources" "$(sed -n 's/^sources: //p' report)" "$expected"
	find_row '^ +3 .* traffic_wait_spinlock_first'
	set_param silent_waits 1
	snapshot
	expect_eq "those in stats" "$(awk '$1 == "source" && $3 == "on" { print $2 }' stats | xargs)" \
		"$expected"
}

# The second wait is unwound from what the first has left in the cache of frames.
whole_stack()
{
	local stack

	start_reader -a -v --max-stack 64 -Y semaphore "${CSV[@]}"
	for _ in 1 2; do
		park semaphore
		await grep -q traffic_wait_semaphore "/proc/$parked/stack"
		stack=$(sed -n '/ traffic_wait_semaphore+/,$s/^\S* \([^/]*\).*/\1/p' "/proc/$parked/stack" |
			paste -sd:)
		unpark
	done
	stop_reader "$reader"
	expect_waits ", ${stack//+/[+]}\$" 2
}

for way in $(silent_ways) raw_spinlock rwlock_{read,write} mutex rwsem_{read,write} semaphore \
	rcu rcu_expedited srcu srcu_expedited; do
	add_case "$way: 100 waits of 5 ms" hundred_waits "$way"
done
is_rt || add_case "mutex_spin: 100 waits of 5 ms" hundred_waits mutex_spin
add_case "a percpu writer's wait for readers, apart from its wait for RCU" percpu_writer
for function in cond_synchronize synchronize_rcu_tasks_trace rcu_barrier_tasks_trace; do
	add_case "$function counts once" flavour $function
done
add_case "Tasks-RCU is seen" tasks_rcu
add_case "grace periods are named for their flavour or srcu_struct" grace_names
add_case "a task's grace periods are apart from its locks" grace_by_task
add_case "mount namespaces wait for RCU" mount_namespaces
for way in spinlock_first mutex srcu; do
	add_case "$way: -v gives the stack, as deep as asked" stacks $way
done
add_case "-S matches the direct caller" filtered -S traffic_wait_semaphore semaphore
add_case "-S matches a frame deeper than is shown" filtered -S ksys_write semaphore rwsem_read srcu
add_case "-Y takes types" filtered -Y "SRCU, $(way_type rwsem_read)" srcu rwsem_read
add_case "-L takes names" filtered -L traffic_srcu,traffic_semaphore srcu semaphore
add_case_if has_kprobes kprobes "callers are right beside another return probe" \
	beside_a_return_probe
add_case_if "[ -e /sys/kernel/btf/vmlinux ] && has_kprobes && ! has_lockdep" \
	"BTF, BPF tracing and no lockdep" \
	"callers are right beside BPF programs on the lock functions' exits" beside_bpf
add_case "a wait that ends with the run is not lost" ends_with_the_run
add_case "a holder that is running is given no stack" running_holder
add_case "a wait for a PI futex is not listed as a kernel lock's" pi_futex
for way in rwsem_write srcu; do
	add_case "$way: a run starts in mid-wait" starts_in_mid_wait $way
	add_case "$way: a run ends in mid-wait" outlasts_the_run $way
done
add_case "a whole stack is the one that the kernel itself shows" whole_stack
add_case "a signal ends a hooked wait" killed
add_case "lockstat always has the hooks, and says so" coverage
run_cases "$@"
