#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stalls that are no wait for a lock of the kernel's own, and controls that must get no finding.
# Each case with a limit also follows its remedy.
# shellcheck source=selftests/disk.sh
. "$(dirname "$0")/disk.sh"

# With lockdep, the test's own observers take a second of the CPU of a holder that computes.
! has_lockdep || export SLOWNESS=4

LIMITED=/sys/fs/cgroup/lockcon-limited

# limit CONTROLLER.FILE VALUE
limit()
{
	echo "+${1%%.*}" >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $LIMITED
	echo "$2" >"$LIMITED/$1"
}

# record_limited NAME COMMAND...
record_limited() { record_run "$1" sh -c "echo 0 >$LIMITED/cgroup.procs; exec \"\$@\"" sh "${@:2}"; }

expect_remedy() { expect_eq "the remedy" "$(jq -r '.findings[0].remedy.name' explained)" "$1"; }

file_lock()
{
	look_for file-lock
	record_stall file_lock "$1"
	expect_finding plugin 'wait:file-lock holder:proxy running'
	expect_lost plugin
	expect_caught
	expect_tree '(running|preempted):proxy plugin:file-lock'
	sed -n 2p brief | grep -F "$PWD/slow/rules.lock"
	grep -F "$PWD/slow/rules.lock" now
}

crossed_file_locks()
{
	look_for file-lock
	record_stall crossed_file_locks
	expect_finding '(forwards|backwards)' 'wait:file-lock holder:\S+ wait:file-lock holder:\S+ deadlock'
	expect_tree 'deadlock\S* (forwards|backwards):file-lock (forwards|backwards):file-lock'
}

mislaid_request()
{
	look_for fuse
	record_stall mislaid_request
	expect_finding indexer 'wait:fuse waker:bucketd asleep'
	expect_lost indexer
	expect_lost retrier
	expect_caught
	expect_tree 'asleep:bucketd indexer:fuse'
	sed -n 2p brief | grep -F "s3 on $PWD/slow/bucket"
}

# deaf_reader CHANNEL TYPE
deaf_reader()
{
	busybox ip link set lo up
	look_for "$2"
	record_stall deaf_reader "$1"
	if [ "$1" = tcp ]; then
		expect_finding talker "wait:$2 peer"
		expect_tree "peer talker:$2"
		sed -n 2p brief | grep -F 'TCP 127.0.0.1'
	else
		expect_finding talker "wait:$2 waker:listener running"
		expect_tree "(running|preempted):listener talker:$2"
	fi
	expect_lost talker
	expect_caught
}

slow_pager()
{
	record_stall slow_pager
	expect_finding guest 'wait:userfault waker:pager running'
	expect_lost guest
	expect_caught
}

log_pipe()
{
	make_disk
	mount_disk
	delay 0 2000
	look_for pipe-full
	record_stall log_pipe
	expect_finding handler \
		"wait:event waker:handler wait:pipe-full waker:shipper wait:writeback io:$disk"
	expect_lost handler
	expect_caught
	expect_tree 'io shipper:writeback handler:pipe-full'
	sed -n 3p brief | grep -F "I/O on $disk (lockcon, on $PWD/slow), which is slow"
	expect_eq "the findings" "$(jq '.findings | length' explained)" 1
	expect_range "the lines of the report" "$(wc -l <brief)" 8 24
}

mutex_over_sync()
{
	make_disk
	mount_disk
	delay 0 100
	record_stall mutex_over_sync
	expect_finding committer "wait:event waker:committer wait:\S+ io:$disk"
	expect_lost committer
	! grep -E 'idler|ticker' brief || fail "the idle pool is a victim"
}

bulk_copy()
{
	make_disk
	mount_disk
	mount -o remount,lazytime slow
	head -c 32M /dev/zero >slow/image
	head -c 4M /dev/zero >slow/notes
	sync -f slow
	afterwards sysctl -q "vm.dirty_ratio=$(</proc/sys/vm/dirty_ratio)"
	sysctl -q vm.dirty_bytes=$((4 << 20))
	delay 0 700
	OVER=500ms record_stall bulk_copy
	expect_finding editor "wait:dirty dirty_limit:$disk"
	expect_lost editor
	expect_caught
	grep -E '^   dirtiers copier' brief
	grep -F 'vm.dirty_bytes of 4 MiB' brief
}

# make_program READAHEAD_KB: slow/program is on the disk, and not in memory.
make_program()
{
	make_disk
	mount_disk
	head -c 4M /dev/zero >slow/program
	sync -f slow
	dd if=slow/program iflag=nocache count=0 status=none
	echo "$1" >"/sys/block/$disk/queue/read_ahead_kb"
}

# MGLRU marks these pages as active, although they have never been evicted.
cold_text()
{
	make_program 0
	delay 25 0
	record_stall cold_text
	expect_finding server "wait:\S+ io:$disk"
	! grep memory chains || fail "a first read is no refault"
}

evicted_text()
{
	make_program 128
	limit memory.max 13M
	delay 25 0
	OVER=200ms record_stall evicted_text $LIMITED/cgroup.procs
	note "$(grep '^workingset.*file' $LIMITED/memory.stat | xargs)"
	expect_finding server 'wait:\S+ memory:refault:/lockcon-limited'
	expect_lost server
	expect_caught
	expect_remedy raise_memory_max
	sed -n 3p brief | grep -E 'memory.max of 13 MiB, of which leaker \(pid [0-9]+\) has (9|10)'

	limit memory.max max
	KEEP='' record_stall evicted_text $LIMITED/cgroup.procs
	! jq -e 'any(.findings[].victims[]; .comm == "server")' explained || fail "server still stalls"
}

swapping()
{
	make_disk
	mkswap -q "/dev/$disk"
	swapon "/dev/$disk"
	afterwards swapoff "/dev/$disk"
	afterwards delay 0 0
	limit memory.max 16M
	delay 25 0
	record_stall large_heap $LIMITED/cgroup.procs
	expect_finding sweeper 'wait:\S+ memory:swap:/lockcon-limited'
	expect_caught
}

SPIN=(sh -c 'timeout 2 sh -c "while :; do :; done" || true')

cpu_quota()
{
	local throttled

	limit cpu.max '10000 100000'
	record_limited cpu_quota "${SPIN[@]}"
	expect_finding sh 'wait:cpu throttled:/lockcon-limited'
	throttled=$(awk '$1 == "throttled_usec" { print $2 }' $LIMITED/cpu.stat)
	expect_near "the time lost" "$(jq '.findings[0].time' explained)" $((throttled * 1000)) 15
	expect_remedy raise_cpu_max
	grep -F 'cpu.max of 0.1 CPUs' brief

	limit cpu.max max
	record_limited no_quota "${SPIN[@]}"
	expect_no_finding
	grep -E '^sh .*ran for .* in user space' brief
}

io_quota()
{
	local reader=(dd of=/dev/null iflag=direct bs=64k count=12 status=none)

	make_disk
	limit io.max "$(<"/sys/block/$disk/dev") riops=5"
	record_limited io_quota "${reader[@]}" "if=/dev/$disk"
	expect_finding dd 'wait:\S+ io_limit:/lockcon-limited'
	expect_caught
	expect_remedy raise_io_max
	sed -n 3p brief | grep -F "io.max of riops=5, on $disk"

	limit io.max "$(<"/sys/block/$disk/dev") riops=max"
	record_limited no_quota "${reader[@]}" "if=/dev/$disk"
	expect_no_finding
}

affinity()
{
	cp "$(command -v sh)" hog
	record_run affinity taskset 1 sh -c 'timeout 2 ./hog -c "while :; do :; done" &
		timeout 2 nice sh -c "while :; do :; done"; wait'
	expect_finding sh 'wait:cpu preempted:pinned:hog'
	expect_remedy widen_affinity
	grep -E '^   on CPU   hog' brief

	record_run no_affinity sh -c 'timeout 2 taskset 1 ./hog -c "while :; do :; done" &
		timeout 2 taskset 2 nice sh -c "while :; do :; done"; wait'
	expect_no_finding
}

# The tasks that flood the disk wait the most themselves.
noisy_neighbour()
{
	make_disk
	mount_disk
	delay 30 30
	cp "$(command -v dd)" flood
	record_run noisy_neighbour sh -c "for i in 1 2 3; do
		timeout 2.5 ./flood if=/dev/$disk of=/dev/null iflag=direct bs=512k status=none & done
		env -C slow stall sync_loop; wait"
	expect_finding syncer ".* io:$disk"
	grep -E '^   users    flood' brief
}

idle_pool()
{
	record_stall idle_pool
	expect_no_finding
	grep -E '^idler slept by choice for .* in futex\(\)' brief
}

# The sleep begins before the run, and outlasts it.
idle_shell()
{
	mkfifo keyboard
	bash -c 'read -r' <>keyboard &
	afterwards kill $!
	lockstat record -q -p $! sleep 1
	explain_capture
	expect_no_finding
	grep -EA1 '^bash .* slept by choice for .* in read\(\)' brief | grep '^   from .*read'
}

idle_machine()
{
	lockstat record -q -a sleep 3
	explain_capture
	expect_no_finding
}

left_out()
{
	make_disk
	mount_disk
	record_stall sync_loop
	mv lockstat.data good.data
	delay 0 100
	record_stall sync_loop
	for command in report 'report --folded' 'diff good.data lockstat.data'; do
		# shellcheck disable=SC2086
		lockstat $command 2>&1 | grep 'most of the wait time is left out.*--blocked'
	done
	lockstat diff good.data lockstat.data | grep -A1 'lost in A' | grep -E " s +I/O on $disk"
}

has_fuse() { modprobe -q fuse; [ -c /dev/fuse ]; }
has_userfaultfd() { [ -e /proc/sys/vm/unprivileged_userfaultfd ]; }
has_controller() { grep -qw "$1" /sys/fs/cgroup/cgroup.controllers; }

on_kernel 6.1 add_case "flock(), behind a holder that computes" file_lock flock
on_kernel 7 add_case "a POSIX lock, beside another on the same file" file_lock posix
long add_case "an OFD lock" file_lock ofd
long add_case "a lease" file_lock lease
long add_case "a deadlock of file locks" crossed_file_locks
on_kernel 7 add_case_if has_fuse FUSE "a FUSE daemon mislays a request" mislaid_request
long add_case "a full pipe" deaf_reader pipe pipe-full
on_kernel 6.1 add_case "a full Unix socket" deaf_reader unix socket-full
long add_case "a full TCP socket" deaf_reader tcp socket-full
long add_case "a full terminal" deaf_reader pty tty-full
long add_case_if has_userfaultfd userfaultfd "a slow handler of page faults" slow_pager
on_kernel 6.12 disk_case "threads queue on a mutex, behind a pipe and a disk" log_pipe
long disk_case "a mutex is held over fdatasync(), beside an idle pool" mutex_over_sync
on_kernel 6.12 disk_case "a copy keeps the machine at the dirty limit" bulk_copy
on_kernel 6.12 disk_case "a cgroup at memory.max thrashes" evicted_text
long disk_case "the first faults of a program are no thrashing" cold_text
long disk_case "a cgroup at memory.max swaps" swapping
on_kernel 7 add_case_if 'has_controller cpu' "the cpu controller" "a cgroup at cpu.max" cpu_quota
on_kernel 6.1 disk_case "a cgroup at io.max" io_quota
long add_case_if '! has_lockdep' "a kernel without lockdep" "an affinity leaves a CPU idle" affinity
long disk_case "a task that floods a disk is not its chief victim" noisy_neighbour
on_kernel 6.12 add_case "an idle pool gets no finding" idle_pool
long add_case "a shell that waits for input gets no finding" idle_shell
long add_case "an idle machine gets no finding" idle_machine
long disk_case "tables say what they leave out, and diff has the findings" left_out
run_cases "$@"
