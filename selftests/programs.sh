#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The user's side of a wait: the system call, the program's functions, and its process.
# shellcheck source=selftests/explain.sh disable=SC2016,SC2119
. "$(dirname "$0")/explain.sh"

# behind HOLDER WAITER: a script in which the first program holds a mutex, and the second waits.
# Both exit as soon as that is over. They print their own lines to holder.lines and waiter.lines.
behind()
{
	echo "$1 first ap >holder.lines & until grep -q Y $PARKED; do sleep 0.05; done
		$2 second a >waiter.lines & until grep -q '^waiting' $STATS; do sleep 0.05; done
		echo N >$PARKED; wait"
}

# frames_of PARTY: that party's frames in asker.c, as the program prints them.
frames_of()
{
	jq -r "[.stalls[] | select(.lock.name == \"${2:-traffic_chain_a}\")][0].$1s[0].$1"'.user_stack |
		reverse[] | select(.file // "" | endswith("asker.c")) | "\(.function) \(.line)"' explained
}

expect_frames()
{
	expect_eq "the frames of the $1" "$(frames_of "$@")" "$(<"$1.lines")"
}

functions_and_lines()
{
	cp "$here/asker" .
	lockstat record -q sh -c "$(behind ./asker ./asker)"
	rm asker
	explain_capture
	expect_frames waiter
	expect_frames holder
	grep -E 'waiters +asker in \S+ during write\(\)' screen
	grep -E 'held by asker .* during write\(\)' screen
	grep -F "second (asker.c:$(awk '$1 == "second" { print $2 }' waiter.lines))" screen

	lockstat report --worst -E 1 | tee screen | grep -F 'inlined (asker.c:'
	lockstat report --user-stacks --folded -L traffic_chain_a |
		grep -E ';main;second;submit;[^;]+;(.*;)?write\(\);.*;traffic_chain_step;'
	lockstat report --user-stacks --folded -o -L traffic_chain_a | grep ';main;first;inlined;submit;'
}

# The linker has only left the symbols out, so the offsets are those of the whole program.
stripped()
{
	lockstat explain --json --output explained sh -c "$(behind asker asker_stripped)"
	jq -r '.stalls[] | select(.lock.name == "traffic_chain_a").waiters[0].waiter.user_stack[] |
		select(.binary | endswith("/asker_stripped")) | .function // .offset' explained >offsets
	expect_eq "the functions at those offsets" \
		"$(addr2line -fe "$here/asker" <offsets | sed -n '1~2p' | xargs)" "submit second main _start"
}

# cp keeps the inode. The first program has no symbols, so its names would show.
rebuilt()
{
	cp "$here/asker_stripped" asker
	lockstat explain -E 10 --json --output explained sh -c \
		"$(behind ./asker ./asker | sed 's/ ap / bp /; s/ a / b /'); sleep 0.3
		cp $here/asker asker; $(behind ./asker ./asker)"
	expect_frames waiter
}

# On the host, the same path has another program.
in_a_container()
{
	mkdir bin
	cp "$here/asker_stripped" bin/asker
	lockstat explain --json --output explained unshare -mpf sh -c \
		"mount -t tmpfs none bin && cp $here/asker bin && $(behind bin/asker bin/asker); sleep 3"
	expect_frames waiter
	expect_frames holder
}

# A holder takes the mmap_lock of the process $1 and parks. That process then waits for it too.
hang()
{
	start holder Mp among="$1"
	await is_parked
	touch gate
	await is_waiting "$1"
	sleep 0.2
}

# Nobody can read the process's /proc/PID/maps, and the report comes all the same.
hung_before_the_run()
{
	local victim

	asker second M gate >/dev/null &
	victim=$!
	await is_asleep_in $victim '.*nanosleep'
	start_reader explain -av -E 10 --output screen
	hang $victim
	stop_reader "$reader"
	is_parked
	cat screen
	grep -E "object +asker \(pid $victim\)" screen
	grep -E 'waiters +asker in \S+ during write\(\)' screen
	# From Linux 6.17, that file needs only the locks of the VMAs.
	if timeout -s KILL 1 cat /proc/$victim/maps >/dev/null; then
		grep -F 'second (asker.c:' screen
	else
		grep 'user stacks that were not copied or unwound in time' screen
	fi
	echo N >$PARKED
}

hung_during_the_run()
{
	local victim

	start_recording
	asker second M gate >waiter.lines &
	victim=$!
	await is_asleep_in $victim '.*nanosleep'
	hang $victim
	finish
	is_parked
	expect_frames waiter mmap_lock
	echo N >$PARKED
}

# Each wait is too short for explain to take its stack. The module counts them.
short_waits()
{
	lockstat --user-stacks -L traffic_semaphore --details "${CSV[@]}" \
		traffic wait semaphore count=100 hold=100 >reply
	expect_waits ', write, .*:main:' 100
}

# It exits as soon as its wait has ended.
older_than_the_run()
{
	local victim

	start holder ap
	await is_parked
	asker second a gate >waiter.lines &
	victim=$!
	await is_asleep_in $victim '.*nanosleep'
	start_reader explain -p $victim --json --output explained
	touch gate
	await is_waiting $victim
	echo N >$PARKED
	wait "$reader"
	expect_frames waiter
}

# named_while_waiting [WRAPPER...]: the waiter lives on until lockstat has read its mappings.
named_while_waiting()
{
	local victim

	start holder ap
	await is_parked
	"$@" asker second a >waiter.lines &
	victim=$!
	await is_waiting $victim
	sleep 2
	echo N >$PARKED
	finish $victim
	expect_frames waiter
}

# The shell forks on the first CPU, and asker begins on the second.
after_hotplug()
{
	taskset -p 1 $BASHPID
	start_recording
	afterwards set_cpus 1
	set_cpus 0
	set_cpus 1
	named_while_waiting taskset 2
}

has_btrfs() { command -v mkfs.btrfs >/dev/null && modprobe -qa loop btrfs; }

# Both programs have the same path, device and inode number. The first has no symbols.
in_subvolumes()
{
	truncate -s 120M image
	mkfs.btrfs -q image
	mkdir fs bin
	mount -o loop image fs
	afterwards umount -l fs
	btrfs -q subvolume create fs/1
	btrfs -q subvolume create fs/2
	cp "$here/asker_stripped" fs/1/asker
	cp "$here/asker" fs/2/asker
	expect_eq "the inode number" "$(stat -c %i fs/1/asker)" "$(stat -c %i fs/2/asker)"
	mount --bind fs/1 bin
	afterwards umount -l bin
	lockstat explain -E 10 --json --output explained sh -c \
		"$(behind bin/asker bin/asker | sed 's/ ap / bp /; s/ a / b /')
		unshare -m sh -c \"mount --bind fs/2 bin; $(behind bin/asker bin/asker); sleep 3\""
	expect_frames waiter
}

# As a debug package installs it.
separate_debug_file()
{
	local id folder=lib/debug/.build-id

	id=$(readelf -n "$here/asker" | awk '/Build ID/ { print $3 }')
	mkdir -p "$folder/${id::2}"
	objcopy --only-keep-debug "$here/asker" "$folder/${id::2}/${id:2}.debug"
	objcopy --strip-all "$here/asker" asker
	unshare -m sh -c 'mount -t overlay -o lowerdir=lib:/usr/lib none /usr/lib && exec "$@"' sh \
		lockstat explain --json --output explained sh -c "$(behind ./asker ./asker)"
	expect_frames waiter
}

linked_debug_file()
{
	mkdir .debug
	objcopy --only-keep-debug "$here/asker" .debug/asker.dbg
	objcopy --strip-all --add-gnu-debuglink=.debug/asker.dbg "$here/asker" asker
	lockstat explain --json --output explained sh -c "$(behind ./asker ./asker)"
	expect_frames waiter

	# The file is now that of another build.
	echo >>.debug/asker.dbg
	lockstat explain --json --output explained sh -c "$(behind ./asker ./asker)"
	expect_eq "the frames" "$(frames_of waiter)" ""
}

# As Fedora's packages have it.
mini_debug_info()
{
	objcopy --only-keep-debug "$here/asker" symbols
	objcopy --strip-debug symbols
	xz symbols
	objcopy --strip-all --add-section .gnu_debugdata=symbols.xz "$here/asker" asker
	lockstat explain -v --output screen sh -c "$(behind ./asker ./asker)"
	grep -F 'submit (asker) < second (asker) < main (asker)' screen
}

stacks_of_waiting()
{
	asker first ap >holder.lines &
	await is_parked
	asker second a >waiter.lines &
	await is_waiting $!
	lockstat waiting --json >trees
	lockstat waiting --max-stack 3 | tee screen
	echo N >$PARKED
	expect_eq "the frames of the waiter" "$(jq -r '.. | objects | select(.lock == "traffic_chain_a") |
		.user_stack | reverse[] | select(.file // "" | endswith("asker.c")) |
		"\(.function) \(.line)"' trees)" "$(<waiter.lines)"
	# On arm64, glibc's write() ends in a tail call, and so has no frame.
	if [ "$HOSTTYPE" = aarch64 ]; then
		grep -E 'from submit \(\S+\) < second \(\S+\) < main \(\S+\)$' screen
		grep -E 'from submit \(\S+\) < inlined \(\S+\) < first \(\S+\)$' screen
	else
		grep -E 'from \S*write \(\S+\) < submit \(\S+\) < second \(\S+\)$' screen
		grep -E 'from \S*write \(\S+\) < submit \(\S+\) < inlined \(\S+\)$' screen
	fi
}

# The waiter times its own wait, and the holder is known.
page_and_trace()
{
	local waiter

	printf '#!/bin/sh\nexec traffic chain a\n' >timed
	chmod +x timed
	lockstat explain --trace --output trace sh -c "$(behind asker ./timed)"
	read_truth waiter.lines
	jq -c '.traceEvents[] | select(.ph == "X" and (.name | test("^traffic_chain_a")))' trace | tee wait
	expect_range "its length" "$(jq '.dur * 1000 | floor' wait)" $((truth[last] * 9 / 10)) "${truth[last]}"
	waiter=$(jq .tid wait)
	expect_eq "its thread" "$waiter" "${truth[pid]}"
	jq -e "any(.traceEvents[]; .tid == $waiter and .name == \"woken by asker\")" trace

	lockstat explain --html --output page sh -c "$(behind asker asker)"
	grep -E '\["second",1,.*\["traffic_chain_step",2,.*\["held by asker",0,.*\["first",1,' page >/dev/null
}

helpers_of() { pgrep -r D,R,S,T -P "$1" -x lockstat-helper | xargs; }

# has_new_helper OLD_PIDS
has_new_helper() { [[ " $1 " != *" $(pgrep -n -P "$reader" -x lockstat-helper) "* ]]; }

killed_helpers()
{
	local old

	start_recording
	old=$(helpers_of "$reader")
	# shellcheck disable=SC2086
	kill -KILL $old
	await has_new_helper "$old"
	named_while_waiting
	lockstat report --blocked --by-name "${CSV[@]}"
	no_row ', lockstat-(helper|unwind)'
}

# The first wait shows that the helpers do not answer. The second has its stack again.
stopped_helpers()
{
	local old

	start_recording
	old=$(helpers_of "$reader")
	# shellcheck disable=SC2086
	kill -STOP $old
	sh -c "$(behind asker asker | sed 's/ ap / bp /; s/ a / b /')"
	await has_new_helper "$old"
	named_while_waiting
	grep 'user stacks missing because a helper process died or stopped answering' screen
}

page_fault()
{
	mkdir mnt
	mount -t tmpfs none mnt
	afterwards umount -l mnt
	echo data >mnt/file
	start_recording
	start holder Fp 9<mnt/file
	await is_parked
	stall faulting_read mnt/file &
	await is_asleep_in $! '.*folio.*'
	look
	echo N >$PARKED
	finish $!
	grep -E 'waiters +stall in \S+ during page fault' screen
	grep -F 'during page fault' now
}

# Two servers of one name, each with its threads. A shell is the parent of the second only.
by_process()
{
	local one two parent

	start_recording
	contend mmap 8 1 &
	one=$!
	sh -c 'contend mmap 8 1 & echo $! >two; wait' &
	parent=$!
	wait $one $parent
	two=$(<two)
	stop_reader "$reader"

	lockstat report -L mmap_lock -t "${CSV[@]}"
	match_rows ', contend$'
	expect_range "the threads" ${#matches[@]} 4 18
	set -- "$(total_wait ', contend$')"
	lockstat report -L mmap_lock --by-name "${CSV[@]}"
	find_row ', contend$'
	expect_eq "the time by name" "${row[1]}" "$1"
	lockstat report -L mmap_lock --by-process "${CSV[@]}"
	expect_eq "the time of the two processes" "$(total_wait ", ($one|$two), contend\$")" "$1"
	find_row ", $two, contend\$"
	set -- "${row[1]}"
	lockstat report -L mmap_lock --by-name -p $parent "${CSV[@]}"
	expect_eq "the time under the shell" "$(total_wait ', contend$')" "$1"
}

add_case "the functions and lines of a waiter and a holder that have exited" functions_and_lines
long add_case_if "command -v addr2line >/dev/null" addr2line "a stripped program has offsets" stripped
long add_case "a program that is rebuilt in mid-run" rebuilt
long add_case "a program in a container" in_a_container
long add_case "the report does not wait for a stuck mmap_lock" hung_before_the_run
long add_case "a process that began in the run is named despite one" hung_during_the_run
long add_case "--user-stacks has those of short waits" short_waits
long add_case "a process that is older than the run" older_than_the_run
add_case_if "(($(nproc) > 1))" "two CPUs" "a program on a CPU that has been offline" after_hotplug
add_case_if has_btrfs btrfs "two programs with one inode number, in two subvolumes" in_subvolumes
add_case_if "command -v objcopy >/dev/null && modprobe -q overlay" "objcopy and overlayfs" \
	"debug information is found by its build id" separate_debug_file
add_case_if "command -v objcopy >/dev/null" objcopy "and by a debug link" linked_debug_file
long add_case_if "command -v objcopy >/dev/null" objcopy "MiniDebugInfo has names" mini_debug_info
add_case "waiting has user stacks" stacks_of_waiting
add_case "a page and a trace of a run" page_and_trace
add_case "helpers that are killed are replaced" killed_helpers
long add_case "helpers that stop are replaced, and the report says what is missing" stopped_helpers
long add_case "a page fault" page_fault
add_case "threads by process and by name, and -p on a capture" by_process
run_cases "$@"
