#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Real stalls, each with a known root. stalls/ has the programs, whose tasks time their own calls.
# shellcheck source=selftests/disk.sh
. "$(dirname "$0")/disk.sh"

# As record_stall, and the locks that were waited for have a type and a field.
record_typed()
{
	record_stall "$@"
	lockstat report -c --details "${CSV[@]}"
	expect_typed
}

# expect_root CONDITION REGEX: as expect_chain, and some entry of catch's has the same root.
expect_root()
{
	local word='[.link, .device // .quota // .comm // empty] | join(":")' root

	expect_chain "$@"
	[ -e entries ] || return 0
	root=$(jq -r "[.stalls[] | select($1)][0].chains[0][-1] | $word" explained)
	jq -r ".chain[-1]? | values | $word" entries | sort -u >roots
	cat entries
	grep -Fx "$root" roots || fail "catch has no root '$root' among: $(xargs <roots)"
}

# expect_stall CONDITION FILTER TEXT: jq's FILTER gives TEXT for the first stall that meets CONDITION.
expect_stall()
{
	expect_eq "$2 of $1" "$(jq -r "[.stalls[] | select($1)][0] | $2" explained)" "$3"
}

# expect_accounted TASK: its waits have 80% of the time of its slow calls.
expect_accounted()
{
	local slow waited

	slow=$(awk -v task="$1" '$1 == task { sum += $3 } END { printf "%.0f", sum }' truth)
	lockstat report --blocked -t "${CSV[@]}"
	waited=$(total_wait ", $1( \[[a-z]+\])?\$")
	note "$1: waits of $((waited / 1000000)) ms, and slow calls of $((slow / 1000000)) ms"
	expect_range "the time in slow calls" "$slow" 10000000
	expect_range "the time of the waits" "$waited" $((slow * 80 / 100))
}

descriptor_table()
{
	record_typed descriptor_table
	expect_accounted opener
	expect_root '.lock.type == "other"' 'waker:opener wait:rcu grace'
	expect_root '.class == "grace"' 'grace'
	expect_remedies grow_descriptor_table
}

stable_page()
{
	make_disk
	echo 1 >"/sys/block/$disk/queue/stable_writes"
	mount_disk
	delay 0 2000
	look_at '(rwsem:W|rwlock-rt:W|rt-mutex)'
	record_typed stable_page
	expect_accounted appender
	expect_root '.waiters[0].waiter.comm == "appender"' \
		"holder:writer wait:folio-lock waker:storer wait:writeback io:$disk"
	expect_remedies ""
	expect_tree 'io storer:writeback writer:folio-lock appender:r.*'
	expect_stall '.waiters[0].waiter.comm == "appender"' \
		'[.lock.objects[0].path, (.chains[0][] | .object.path // empty)] | join(" ")' \
		"$PWD/slow/file $PWD/slow/file $PWD/slow/file"
}

frozen_filesystem()
{
	make_disk
	mount_disk
	look_at pcpu-sem:R
	record_typed frozen_filesystem
	expect_accounted writer
	expect_root '.lock.type == "pcpu-sem"' 'holder:freezer exited'
	expect_remedies thaw
	expect_tree 'exited:freezer writer:pcpu-sem:R'
	expect_stall '.lock.type == "pcpu-sem"' '.lock.objects[0].text' "$disk on $PWD/slow"
	grep -F "(pcpu-sem:R) of $disk on $PWD/slow" now
	! has_btf || expect_stall '.lock.type == "pcpu-sem"' .lock.full_name super_block.s_writers
	! grep thawer screen || fail "the rescuer is named"
}

frozen_before_loading()
{
	make_disk
	mount_disk
	unload
	fsfreeze -f slow
	load
	look_at pcpu-sem:R
	record_typed frozen_filesystem already
	expect_root '.lock.type == "pcpu-sem"' 'unknown_taker'
	expect_tree 'unknown_taker writer:pcpu-sem:R'
	lockstat report -o -t -Y pcpu-sem >>screen
	! grep thawer screen || fail "the rescuer is named"
}

busy_journal()
{
	make_disk
	mount_disk
	delay 0 100
	record_typed busy_journal
	expect_accounted logger
	expect_root '.waiters[0].waiter.comm == "logger" and .lock.type == "journal"' \
		"(waker:jbd2/.* )?io:$disk"
	expect_remedies move_off_busy_disk
	jq -e --arg fs "$disk on $PWD/slow" 'any(.stalls[].lock.objects[]; .text == $fs)' explained
}

starved_worker()
{
	make_disk
	mount_disk
	record_typed starved_worker
	expect_accounted adviser
	expect_root '.class == "lock"' 'holder:adviser wait:work waker:kworker/1:\S+ preempted:hog'
	expect_stall '.class == "lock"' .remedy.name null
	expect_stall '.class == "lock"' .lock.full_name __lru_add_drain_all.lock
}

slow_reader()
{
	make_disk
	delay 2000 0
	look_at '(rwsem|rwlock-rt):R'
	record_typed slow_reader "/dev/$disk"
	expect_accounted ps
	expect_root '.lock.name == "mmap_lock"' "(queued_writer:mapper )?holder:pager wait:folio-lock io:$disk"
	expect_stall '.lock.name == "mmap_lock"' .lock.objects[0].pid \
		"$(awk '$1 == "pager" { print $4 }' truth)"
	is_rt || grep 'queued behind the writer mapper' screen
	is_rt || expect_tree 'io pager:folio-lock ps:rwsem:R'
}

big_remap()
{
	OVER=4ms record_typed big_remap
	expect_accounted query
	expect_root '.lock.name == "mmap_lock"' 'holder:indexer running'
	jq -r '.stalls[].chains[0][-1].functions[]?.function' explained | grep -E '^move_(ptes|page)'
	expect_stall '.lock.name == "mmap_lock"' \
		'.holders[0].holder | "\(.calls[0]) \(.user_stack[1].function)"' 'mremap grow_table'
}

# From 6.17, MADV_DONTNEED takes only the VMA's lock.
busy_vma()
{
	OVER=1ms record_typed busy_vma
	expect_accounted adviser
	expect_root '.lock.type == "vma-lock"' 'waker:zapper running'
}

LIMITED=/sys/fs/cgroup/lockcon-memory

# in_reclaim LIMIT: sets $share to the percentage of the holder's running time that is in reclaim.
in_reclaim()
{
	echo "$1" >$LIMITED/memory.max
	OVER=4ms record_typed reclaiming_holder $LIMITED/cgroup.procs
	expect_root '.lock.name == "mmap_lock"' '(queued_writer:mapper )?holder:grower running'
	share=$(jq '[.stalls[] | select(.lock.name == "mmap_lock")][0].chains[0][-1] |
		100 * .reclaim / .time | floor' explained)
	note "at the limit $1: $share% in reclaim; $(grep ^pgscan_direct $LIMITED/memory.stat)"
}

reclaiming_holder()
{
	local share

	make_disk
	mount_disk
	truncate -s 1G slow/holes
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $LIMITED
	in_reclaim 32M
	expect_accounted mapper
	expect_range "the share of reclaim" "$share" 5
	in_reclaim max
	expect_eq "that share with no limit" "$share" 0
}

# An idle guest's expedited grace periods are over at once, so use normal ones.
rtnl_retries()
{
	afterwards sh -c "echo $(</sys/kernel/rcu_normal) >/sys/kernel/rcu_normal"
	echo 1 >/sys/kernel/rcu_normal
	record_typed rtnl_retries
	expect_accounted scraper
	expect_chain '.lock.name == "rtnl_mutex" and any(.waiters[]; .waiter.comm == "scraper")' \
		'holder:(kworker/u\S+|churner) .*'
	expect_eq "the chief holders that are named after a wrapper" "$(jq '[.stalls[] |
		select(.lock.name == "rtnl_mutex" and .wait_total > 1e8) | .chains[0][0].function |
		select(test("rtnl_unlock"))] | length' explained)" 0
}

has_nvme_loop() { has_slow_disk && modprobe -q nvme-loop && grep -qx Y /sys/module/nvme_core/parameters/multipath; }

# Exports $disk as an NVMe subsystem, which may have several controllers, and connects to that.
connect_nvme()
{
	local subsystem=config/nvmet/subsystems/lockcon port=config/nvmet/ports/1

	mkdir config
	mount -t configfs none config
	afterwards umount config
	mkdir $subsystem $subsystem/namespaces/1 $port
	afterwards rmdir $port $subsystem/namespaces/1 $subsystem
	echo 1 >$subsystem/attr_allow_any_host
	echo -n "/dev/$disk" >$subsystem/namespaces/1/device_path
	echo 1 >$subsystem/namespaces/1/enable
	echo loop >$port/addr_trtype
	ln -s "$PWD/$subsystem" $port/subsystems/
	afterwards rm $port/subsystems/lockcon
	echo transport=loop,nqn=lockcon >/dev/nvme-fabrics
	afterwards sh -c 'echo 1 >/sys/class/nvme/nvme0/delete_controller'
	await test -b /dev/nvme0n1
}

# The I/O completes on the hidden disk nvme0c0n1.
nvme_multipath()
{
	make_disk
	connect_nvme
	[ -d /sys/block/nvme0c0n1 ]
	delay 200 0
	lockstat record -q dd if=/dev/nvme0n1 of=/dev/null iflag=direct count=5
	explain_capture
	expect_root '.class == "blocked"' '(.* )?io:nvme0n1'
}

# Under lockdep, half of the slow calls' time goes to running and to waiting for a CPU.
on_kernel 6.1 add_case_if '! has_lockdep' "a kernel without lockdep" \
	"a descriptor table doubles" descriptor_table
on_kernel 6.1 add_case_if has_kprobes kprobes \
	"a scraper retries rtnl_trylock()" rtnl_retries
on_kernel 6.1 disk_case "a log's write waits for the journal" busy_journal
on_kernel 6.12 disk_case "an inode's lock, a folio's lock, and writeback" stable_page
on_kernel 6.12 disk_case "the freezer is blamed, and not the thawer" frozen_filesystem
on_kernel 6.12 add_case_if has_nvme_loop "NVMe over a loop, with multipath" \
	"a multipath disk has the name that users know" nvme_multipath
long disk_case "nobody is blamed for a freeze from before the load" frozen_before_loading
long disk_case "a holder is in reclaim" reclaiming_holder
on_kernel 7 disk_case "a real-time task starves a worker" starved_worker
on_kernel 7 disk_case "ps is behind a writer, which is behind a slow reader" slow_reader
# Under lockdep, most samples of the holder fall in lockdep's own functions.
on_kernel 7 add_case_if '! has_lockdep' "a kernel without lockdep" "a long mremap()" big_remap
add_case_if '! kernel_before 6 17' "Linux 6.17" "a VMA's writer waits for its reader" busy_vma
run_cases "$@"
