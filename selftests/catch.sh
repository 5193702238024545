#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lockstat catch. CALM_SECONDS and STALLS make a longer run.
# shellcheck source=selftests/disk.sh disable=SC2016
. "$(dirname "$0")/disk.sh"

# arm OPTION...: leaves catch in the task $reader. Its entries go to "entries", as JSON.
arm()
{
	lockstat catch --json "$@" >entries 2>said &
	reader=$!
	await grep -q 'watching for waits over' said
}

disarm()
{
	kill -TERM "$reader"
	wait "$reader"
	cat entries
}

# of TASK FILTER: jq's FILTER on each entry that has a waiter of that name.
of() { jq -r --arg comm "$1" "select(any(.waiters[]?; .comm == \$comm)) | $2" entries; }
has_entry() { [[ $(of "$1" .event 2>/dev/null) == *$2* ]]; }

CHAIN='.chain | map([.link, .type // .comm // .device // .context // empty] | join(":")) | join(" ")'

# expect_length TASK: its last entry is within 5% of the time that its last step took.
expect_length()
{
	read_truth "$1.reply"
	expect_range "the length" "$(of "$1" .wait_max | tail -1)" $((truth[last] * 95 / 100)) \
		"${truth[last]}"
}

# Each is over before its entry is due. The last is too short.
every_class()
{
	arm --over 150ms
	start timer i hold=200000
	wait $!
	run_traffic wait mutex hold=200000
	await grep -q '"ended".*traffic_mutex' entries
	expect_waited "the wait for the mutex" \
		"$(jq 'select(.chain[0].lock == "traffic_mutex" and .event == "ended").chain[0].time' entries)"
	start brief t doing=asleep hold=100000
	wait $!
	disarm
	expect_match "the blocked wait" "$(of timer "$CHAIN" | tail -1)" "^wait:completion interrupt:softirq\$|waker:"
	expect_length timer
	expect_eq "the entries of the short wait" "$(of brief .event)" ""
}

spin_and_grace()
{
	afterwards sh -c "echo $(</sys/kernel/rcu_normal) >/sys/kernel/rcu_normal"
	echo 1 >/sys/kernel/rcu_normal
	lockstat catch --json --over 1ms -Y rcu traffic chain t doing=in_grace hold=1000 >entries
	sed -i '/^pid=/d' entries
	expect_eq "the grace period" "$(of traffic "$CHAIN")" "wait:rcu grace"

	arm --over 20ms -L traffic_spinlock
	run_traffic wait spinlock hold=50000
	disarm
	expect_waited "the spin" "$(jq 'select(.event == "ended").wait_max' entries)"
}

# The text, and the capture, of a stall that lasts until the test ends it.
never_ending()
{
	lockstat catch --dir stalls >screen 2>said &
	reader=$!
	await grep -q 'watching for waits over 100' said
	asker first ap >holder.lines &
	await is_parked
	asker second a >waiter.lines &
	await grep -q 'is going on' screen
	await is_waiting $!
	echo N >$PARKED
	wait $!
	await grep -q 'has ended.*traffic_chain_a' screen
	kill -TERM $reader
	wait $reader
	cat screen
	[ ! "${VERBOSE:-}" ] || sed 's/^/# /' screen >&3
	grep -E "wait +asker \(pid $!\) in traffic_chain_step during write\(\)" screen
	grep -E 'why +held by asker' screen
	grep -F "first (asker.c:$(awk '$1 == "first" { print $2 }' holder.lines))" screen
	grep -F "second (asker.c:$(awk '$1 == "second" { print $2 }' waiter.lines))" screen

	cp "$(grep -A20 'has ended.*traffic_chain_a' screen | awk '$1 == "capture" { print $2; exit }')" \
		lockstat.data
	explain_capture
	expect_chain '.lock.name == "traffic_chain_a"' 'holder:asker wait:delay delay'
	lockstat report "${CSV[@]}"
	expect_waits ', traffic_chain_step' 1
}

high_threshold()
{
	arm --over 3s
	asker first ap >/dev/null &
	await is_parked
	asker second a >/dev/null &
	await has_entry asker ongoing
	echo N >$PARKED
	wait $!
	disarm
	of asker '.chain[0].user_stack[].function' | grep -x second
}

# After the thaw, the writers wait for the inode too, which is another stall.
crowd()
{
	make_disk
	mount_disk
	arm -Y pcpu-sem -L "$PWD/slow" --dir stalls
	fsfreeze -f slow
	afterwards sh -c "fsfreeze -u $PWD/slow 2>/dev/null || true"
	start_mess crowd 500 slow/file text
	await has_entry mess ongoing
	fsfreeze -u slow
	await has_entry mess ended
	disarm
	expect_eq "the stalls" "$(jq .stall entries | sort -u)" 1
	expect_eq "the entries" "$(of mess .event | xargs)" "ongoing ended"
	expect_eq "the victims" "$(of mess .contended | tail -1)" 500
}

# The folder is on the filesystem that is frozen.
frozen()
{
	make_disk
	mount_disk
	arm --dir slow/stalls
	ln -s "$(type -P fsfreeze)" freezer
	./freezer -f slow
	afterwards sh -c "fsfreeze -u $PWD/slow 2>/dev/null || true"
	touch slow/new &
	await has_entry touch ongoing
	expect_eq "the chain" "$(of touch "$CHAIN")" "wait:pcpu-sem:R holder:freezer exited"
	expect_eq "the remedy" "$(of touch .remedy.name)" thaw
	expect_eq "the object" "$(of touch .chain[0].object.path)" "$PWD/slow"
	expect_match "the warning" "$(of touch .warning)" "not written yet"

	start other t doing=asleep hold=200000
	await has_entry other ended
	fsfreeze -u slow
	await has_entry touch ended
	disarm
	lockstat explain -i "$(of touch .capture | tail -1)" | tee screen
	grep '^Root: freezer .* exited' screen
	lockstat report --blocked -t -i "$(of other .capture | tail -1)" "${CSV[@]}"
	expect_waits ', other' 1
}

starved_worker()
{
	make_disk
	mount_disk
	arm
	env -C slow stall starved_worker >truth
	disarm
	of adviser "$CHAIN" | grep -E '^wait:\S+ holder:adviser wait:work waker:kworker/1:\S+ preempted:hog$'
}

# The move is shorter than the default threshold in a guest.
one_spike()
{
	arm --over 4ms -L mmap_lock --dir stalls
	stall big_remap once >truth
	disarm
	# In a slow guest, the spike is long enough for an entry while it goes on.
	sed -i '/"event":"ongoing"/d' entries
	expect_eq "the entries" "$(of query .event)" ended
	expect_match "the chain" "$(of query "$CHAIN")" '^wait:\S+ (holder|waker):indexer'
	expect_eq "the indexer's function" "$(of query '.chain[1].user_stack[1].function')" grow_table
	expect_range "the length" "$(of query .wait_max)" 4000000 \
		"$(awk '$1 == "query" { print $3 }' truth)"
}

switches_of() { awk '/ctxt_switches/ { sum += $2 } END { print sum }' "/proc/$1/status"; }

# Idle, and then busy. All the programs are in memory by then, since the guest's root is slow.
calm()
{
	local half=$((${CALM_SECONDS:-4} / 2)) switches until

	stall ping_pong 1 >/dev/null
	sleep 0.1
	arm
	expect_eq "the hooks on locking and unlocking" \
		"$(grep -cE '^(mutex_(un)?lock|_raw_spin_(un)?lock|up_read) ' /sys/kernel/tracing/enabled_functions)" 0
	sleep 1.5
	switches=$(switches_of "$reader")
	sleep $half
	expect_range "the reader's task switches" "$(switches_of "$reader")" "$switches" \
		$((switches + half / 2 + 4))
	for ((until = SECONDS + half; SECONDS < until;)); do
		stall ping_pong 2000 >/dev/null
	done
	disarm
	expect_eq "the entries" "$(<entries)" ""
}

# Another run counts the same waits.
repeats()
{
	local i oldest=stalls/stall-20200101T000000Z-000001.data

	mkdir stalls
	head -c 1023K /dev/zero >$oldest
	arm --over 20ms -L traffic_semaphore --dir stalls --dir-size 1M
	echo mine >stalls/notes
	for i in 1 2 3 4; do
		lockstat "${CSV[@]}" traffic wait semaphore count=2 hold=100000
		expect_waits ', semaphore, traffic_wait_semaphore' 2
		sleep 2.2
	done
	disarm
	expect_eq "the stalls with entries" "$(of traffic .stall | uniq | xargs)" 1
	expect_eq "those left out" "$(jq -c 'select(.event == "left_out") | [.like, .stalls]' entries)" "[1,3]"
	expect_eq "the waits of the first" "$(of traffic .contended | tail -1)" 2
	expect_range "the bytes of the captures" "$(cat stalls/{stall,history}-* | wc -c)" 1 $((1024 * 1024))
	[ ! -e $oldest ] || fail "the oldest capture is still there"
	lockstat report -i "$(of traffic .capture | tail -1)"
	[ -e stalls/notes ]
}

full_disk()
{
	local disk

	for disk in small stalls; do
		mkdir $disk
		mount -t tmpfs -o size=64k none $disk
		afterwards umount $disk
		head -c 64K /dev/zero >$disk/filler
	done
	lockstat catch --json --dir stalls -S traffic_pass_time --output small/entries 2>said &
	reader=$!
	await grep -q 'watching for waits over' said
	start first t doing=asleep hold=150000
	await grep -q 'cannot write an entry' said
	rm small/filler
	sleep 0.3
	start second t doing=asleep hold=150000
	await grep -q second small/entries
	kill -TERM $reader
	wait $reader
	cp small/entries .
	cat entries
	grep -E '"[12] entries before this one could not be written"' entries
	expect_match "the warning" "$(of second .warning)" "not saved: No space"
}

memory_of() { awk '/^RssAnon/ { sum += $2 } END { print sum }' "${@/%//status}"; }

# Each process makes 20 of the waits, so that there are new names all the time.
# The first round fills the samples that catch keeps of the last seconds.
flat_memory()
{
	local stalls=${STALLS:-20000} kernel user told processes

	arm --over 1ms -Y blocked -S traffic_pass_time
	mapfile -t processes < <(echo "/proc/$reader"; pgrep -P "$reader" | sed 's|^|/proc/|')
	stall many_stalls "$stalls"
	sleep 2
	kernel=$(settled_memory) user=$(memory_of "${processes[@]}")
	stall many_stalls "$stalls"
	sleep 2
	kernel=$(($(settled_memory) - kernel)) user=$(($(memory_of "${processes[@]}") - user))
	disarm >/dev/null
	told=$(jq -s 'map(select(.event == "ended" or .event == "left_out").contended) | add' entries)
	note "$told waits in $(wc -l <entries) entries: the kernel grew by $kernel KiB, and lockstat by $user"
	expect_range "the kernel's growth in KiB" $((kernel + 65536)) 0 $((65536 + 2048))
	expect_range "lockstat's" $((user + 65536)) 0 $((65536 + 8192))
	stalls=$((2 * stalls))
	expect_eq "the warnings" "$(jq -r '.warning // empty' entries)" ""
	# A task that is preempted just before its sleep may sleep for less than the threshold.
	expect_range "the waits" "$told" $((stalls * 98 / 100)) $stalls
}

# The move waits for a grace period, and the sleep after it is no part of that wait.
move_into_cgroup()
{
	local i from longest=0 took

	mkdir /sys/fs/cgroup/lockcon-moved
	arm --over 1ms
	for i in 1 2 3; do
		took=$(
			echo -n mover >/proc/$BASHPID/comm
			exec {never}<> <(:)
			from=${EPOCHREALTIME/./}
			echo 0 >/sys/fs/cgroup/lockcon-moved/cgroup.procs
			echo $((${EPOCHREALTIME/./} - from))
			read -rt 1 -u $never || true
		)
		longest=$((took > longest ? took : longest))
	done
	disarm
	expect_range "the longest wait" \
		"$(of mover 'select(.chain[0].type | test("rcu|pcpu")).wait_max' | sort -n | tail -1)" \
		1000000 $((longest * 1000))
}

# A hang and later stalls wait in the same function, for different disks.
beside_a_hang()
{
	local hung_loop hung i

	make_disk
	truncate -s 1M hung_image
	hung_loop=$(losetup -f --show hung_image)
	afterwards losetup -d "$hung_loop"
	hung=$(stall disk add hung)
	afterwards stall disk remove hung
	stall disk delay hung "$hung_loop" 5000 0
	delay 300 0
	ln -s "$(type -P dd)" stuck
	ln -s "$(type -P dd)" slowed
	arm
	./stuck "if=/dev/$hung" of=/dev/null iflag=direct count=1 &
	await has_entry stuck ongoing
	for i in 1 2; do ./slowed "if=/dev/$disk" of=/dev/null iflag=direct count=1; done
	await has_entry slowed ended
	wait $!
	await has_entry stuck ended
	disarm
	expect_eq "the hang's waits" "$(of stuck .contended | tail -1)" 1
	expect_match "the hang's root" "$(of stuck "$CHAIN" | tail -1)" " io:$hung\$"
	expect_match "the other root" "$(of slowed "$CHAIN" | tail -1)" " io:$disk\$"
	expect_eq "the entries about lockcon" "$(jq -r '.waiters[]?.comm' entries | grep -c ^lock)" 0
}

long_in_lockdep add_case "a blocked wait and a lock's, and not a short one" every_class
long add_case "a grace period and a spin" spin_and_grace
add_case "a wait is told of while it goes on, and again at its end" never_ending
long add_case "a threshold of seconds" high_threshold
long disk_case "500 victims are one stall" crowd
disk_case "a frozen filesystem, with the folder on it" frozen
long disk_case "a real-time task starves a worker" starved_worker
# On PREEMPT_RT the waiter spins, so nothing wakes it, and the spike is too short for a look.
long add_case_if '! has_lockdep && ! is_rt' "a kernel without lockdep or PREEMPT_RT" \
	"one spike, and the function behind it" one_spike
long add_case_if '! has_lockdep' "a kernel without lockdep" "a calm machine has no stalls" calm
long add_case "a sleep after a wait is no part of it" move_into_cgroup
long disk_case "a hang on one disk hides no stall on another" beside_a_hang
long add_case "repeats are folded, and the folder is bounded" repeats
long add_case "a full disk loses nothing in silence" full_disk
long add_case_if '! has_lockdep' "a kernel without lockdep" "memory is flat" flat_memory
run_cases "$@"
