#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Locks get their true names, and no false ones.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

# real_workload NAME [LOCK]: that is the top lock.
real_workload()
{
	lockstat -c -Y spinlock,rwlock,mutex,rwsem,rt-mutex,rwlock-rt --details "${CSV[@]}" \
		contend "$1" 16 2
	head report
	[ $# = 1 ] || expect_eq "the top lock" "$(awk -F', ' 'NR == 1 { print $6 }' report)" "$2"
	expect_typed
}

# named WAY REGEX: the lock has such a name, and -L takes it, and its address.
named()
{
	local load="traffic wait $1 count=3; traffic wait semaphore" word

	lockstat -l "${CSV[@]}" sh -c "$load" >reply
	expect_waits ", $2, [a-z-]*mutex\$" 3
	for word in "${row[5]}" "0x${row[4]}"; do
		lockstat -L "$word" "${CSV[@]}" sh -c "$load" >reply
		expect_waits "$MUTEX, traffic_wait_$1" 3
		no_row traffic_wait_semaphore
	done
}

merged()
{
	mkdir a b
	lockstat -l -L inode.i_rwsem "${CSV[@]}" sh -c \
		'(cd a && contend directory 8 1) & cd b && contend directory 8 1; wait'
	expect_range "rows by lock" "$(cut -d, -f5 report | sort -u | wc -l)" 2
	lockstat -c -L inode.i_rwsem "${CSV[@]}" sh -c \
		'(cd a && contend directory 8 1) & cd b && contend directory 8 1; wait'
	find_row ", 0, inode.i_rwsem, $(is_rt && echo rt-mutex || echo rwsem)\$"
}

has_run_queue()
{
	lockstat -a -c -S try_to_wake_up,schedule,balance "${CSV[@]}" contend pipe 16 1
	grep -q ', rq_lock, spinlock$' report
}

# Wakeups across CPUs contend for the run queues before long.
run_queues()
{
	await has_run_queue
	no_row runqueues
}

role_in_stats()
{
	contend mmap 8 1
	snapshot
	grep -E '^lock [0-9]+ [^ ]+ mmap_lock ' stats
}

# A program that knows the stable name of a lock still finds it, under that name.
same_names_in_stats()
{
	local old

	exec 9<.
	lockstat -l --json --output rows sh -c 'traffic chain Ut hold=500000 & traffic chain Ut hold=500000; wait'
	old=$(jq -r '.rows[].lock | select(.full_name == "super_block.s_umount").name' rows)
	expect_match "the name that programs have" "$old" '^kmalloc-[0-9a-z-]+\+0x[0-9a-f]+$'
	contend pipe 8 0.5
	lockstat stats -L "$old,pipe_inode_info.mutex,super_block.s_umount" | tee screen
	grep -F 'super_block.s_umount (' screen
	grep -F 'pipe_inode_info.mutex (' screen
	lockstat stats --json | jq -e '.rows[].lock | select(.full_name == "super_block.s_umount").name |
		startswith("lock@traffic_")'
	lockstat stats --prometheus -E 1000 >metrics
	grep 'lock="lock@traffic_lock_file' metrics
	! grep super_block metrics || fail "a label has changed"
}

no_such_lock()
{
	lockstat -q -L traffic_mutx traffic wait mutex 2>footer >reply
	expect_match "the footer" "$(<footer)" "'traffic_mutx' matches no .*; nearest: traffic_mutex"
}

add_case "threads in mmap and munmap" real_workload mmap mmap_lock
add_case "processes in one tmpfs directory" real_workload directory inode.i_rwsem
add_case "processes on one pipe" real_workload pipe pipe_inode_info.mutex
long add_case "processes on one socket" real_workload udp
long add_case "processes that fork" real_workload fork
add_case "a module's static lock" named mutex traffic_mutex
add_case "a module's first variable" named first traffic_first
long add_case "a module's per-CPU lock" named percpu traffic_percpu_mutex
add_case "an object that only looks like a pipe" named decoy 'kmalloc-[a-z0-9-]+\+0x0'
add_case "a lock outside any slab goes by its caller" named vmalloc lock@traffic_wait_vmalloc
add_case "a red zone is no part of an offset" named red_zone '(lock@traffic_wait_red_zone|[^,]+\+0x0)'
long add_case "-c merges instances" merged
add_case "run queues go by their role" run_queues
add_case "stats knows mmap_lock" role_in_stats
add_case_if has_btf BTF "stats has the names of a run" same_names_in_stats
add_case "a name that matches nothing is pointed out" no_such_lock
run_cases "$@"
