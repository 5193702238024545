#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Locks get the names of their files, filesystems and processes, and never those of others.
# shellcheck source=selftests/explain.sh disable=SC2016,SC2119
. "$(dirname "$0")/explain.sh"

# pair NAME STEP [OPTION]: "holder" takes the lock of STEP and parks, and NAME then waits for it.
# Both have the caller's descriptor 9. The waiter's pid is added to waiters[].
pair()
{
	start holder "$2p" "${@:3}"
	await is_asleep_in $! msleep
	start "$1" "$2" "${@:3}"
	waiters+=($!)
	await is_asleep_in $! 'traffic_(lock|object)_\S+'
}

mount_tmpfs()
{
	mkdir -p "$1"
	mount -t tmpfs none "$1"
	afterwards umount -lq "$PWD/$1"
}

# objects_of WAITER: the texts of the objects in the rows of that task, on one line.
objects_of()
{
	jq -r --arg comm "$1" '[.rows[] | select(.waiter.comm == $comm and .wait_total > 1e8) |
		.lock.objects[].text] | join("; ")' rows
}

# expect_object WAITER TEXT: in the list of the waits in flight, and in the capture.
expect_object()
{
	expect_eq "the object of $1" "$(objects_of "$1")" "$2"
	expect_eq "the object of $1 while it waits" "$(jq -r --arg comm "$1" \
		'[.. | select(.comm? == $comm and .link == "wait").object.text // empty] | join("; ")' \
		trees)" "${3-$2}"
}

release_and_report()
{
	echo N >$PARKED
	wait "${waiters[@]}"
	stop_reader "$reader"
	lockstat report --blocked -l -t --json --output rows
}

# The neighbours of each file are open too, and other processes have the same name as the owner.
every_kind()
{
	local waiters=() owner odd=$'mnt/a b,c\n"\\\xff;=d'

	mount_tmpfs mnt
	mkdir mnt/folder
	echo data | tee mnt/folder/file{1..40} >"$odd"
	sleep 100 &
	sleep 100 &
	owner=$!
	sleep 100 &

	start_recording
	pair inode I 9<mnt/folder/file7
	pair position O 9<mnt/folder/file8
	pair mapping A 9<mnt/folder/file9
	pair folio F 9<mnt/folder/file10
	pair odd I 9<"$odd"
	pair other M among=$owner
	pair false-super S 9<mnt/folder/file11
	pair false-inode N 9<mnt/folder/file11
	pair super U 9<mnt/folder/file11
	look
	release_and_report

	expect_object inode "$PWD/mnt/folder/file7"
	expect_object position "$PWD/mnt/folder/file8"
	expect_object mapping "$PWD/mnt/folder/file9"
	expect_object folio "$PWD/mnt/folder/file10"
	expect_object odd "$PWD/mnt/a b,c\\012\\042\\134\\377;=d"
	expect_object other "sleep (pid $owner)"
	expect_object false-super ""
	expect_object false-inode ""
	expect_object super "tmpfs on $PWD/mnt"
	expect_eq "the device and the inode" \
		"$(jq -r '.rows[] | select(.waiter.comm == "inode" and .wait_total > 1e8) |
			.lock.objects[] | "\(.device) \(.inode)"' rows)" "$(stat -c '%Hd:%Ld %i' mnt/folder/file7)"
	grep -F "of $PWD/mnt/folder/file7 " now

	lockstat report -t -L ./mnt//folder/file7 "${CSV[@]}"
	expect_waits ', inode$' 1
	no_row 'position|odd'
	lockstat report -t -L "$PWD/mnt/folder/" "${CSV[@]}"
	expect_waits ', position$' 1
	no_row 'odd|super'
	lockstat report -l --details -L "$PWD/${odd/,/\\054}" "${CSV[@]}"
	expect_eq "the fields of a row with an odd path" "$(awk -F, '{ print NF }' report)" 9
}

# The path of the first file would lead to the second.
covered()
{
	local waiters=()

	mount_tmpfs mnt
	echo data >mnt/file
	exec 8<mnt/file
	mount_tmpfs mnt
	echo data >mnt/file
	start_recording
	pair under I 9<&8
	pair over I 9<mnt/file
	look
	release_and_report
	expect_object over "$PWD/mnt/file"
	objects_of under | grep -E "^inode [0-9]+ on tmpfs .*, at /file from that filesystem's root"
	exec 8<&-
}

# Each wait begins with the file in place.
changed_in_mid_wait()
{
	local waiters=()

	mount_tmpfs mnt
	mount_tmpfs gone
	touch mnt/{old,doomed} gone/file
	start_recording
	pair renamed O 9<mnt/old
	pair unlinked O 9<mnt/doomed
	pair unmounted I 9<gone/file
	mv mnt/old mnt/new
	rm mnt/doomed
	umount -l gone
	mount_tmpfs successor
	sleep 1
	look
	release_and_report

	expect_object renamed "$PWD/mnt/new"
	expect_object unlinked "$PWD/mnt/doomed (deleted)"
	expect_eq "the unmounted file" "$(objects_of unmounted)" "$PWD/gone/file"
	grep -E "unmounted .* of inode [0-9]+ on tmpfs \(0:[0-9]+\), at /file from" now
}

# A table, unlike a capture, has no samples.
in_another_namespace()
{
	local inside

	mkdir private
	ln -s "$here/traffic" waiter
	unshare -m bash -c "mount -t tmpfs none private && exec 9>private/file &&
		{ traffic chain Ip & until grep -q Y $PARKED; do sleep 0.05; done; exec ./waiter chain I; }" &
	inside=$!
	await is_waiting $inside
	lockstat -a -l --output screen sleep 0.2
	grep -F "of $PWD/private/file (in the mount namespace of pid $inside)" screen
	lockstat -a -l --json sleep 0.2 | jq -e --arg path "$PWD/private/file" \
		'any(.run.waiting[].lock.objects[]; .namespace_path == $path and .path == null)'
	echo N >$PARKED
}

# one_wait NAME FILE: a whole wait of the task NAME for that file's inode.
one_wait()
{
	local waiters=()

	pair "$1" I 9<"$2"
	sleep 0.1
	echo N >$PARKED
	wait "${waiters[@]}"
}

# ext4 gives each file the number of the one before, and overlayfs has no generations.
in_overlay()
{
	local i

	mount_ext4
	mkdir frozen/{lower,upper,work} merged
	mount -t overlay -o lowerdir=frozen/lower,upperdir=frozen/upper,workdir=frozen/work none merged
	afterwards umount merged
	start_recording
	for i in 1 2 3 4 5 6; do
		mkdir merged/$i
		: >merged/$i/file
		one_wait task$i merged/$i/file
		rm -r merged/$i
	done
	stop_reader "$reader"
	lockstat report -l -t --json --output rows
	for i in 1 2 3 4 5 6; do
		expect_eq "the object of task$i" "$(objects_of task$i)" "$PWD/merged/$i/file"
	done
}

# The kernel does not announce this change of the mount table.
folder_above_mount_renamed()
{
	mount_tmpfs old/mnt
	touch old/mnt/file
	start_recording
	mv old new
	afterwards mv -T new old
	one_wait moved new/mnt/file
	stop_reader "$reader"
	lockstat report -l -t --json --output rows
	expect_eq "the object" "$(objects_of moved)" "$PWD/new/mnt/file"
}

stuck_helper()
{
	local helper

	touch file
	start_reader explain -a -L "$PWD/file" --output screen
	for helper in $(pgrep -P "$reader" -x lockstat-helper); do
		kill -STOP "$helper"
	done
	one_wait unnamed file
	stop_reader "$reader"
	cat screen
	grep '^Not known: -L needs the paths of files' screen
	grep '^paths missing because a helper process died or stopped answering' screen
}

in_znode_cache()
{
	local waiters=()

	touch file
	start_recording
	pair znode Z 9<file
	release_and_report
	expect_match "the object" "$(objects_of znode)" "^inode $(stat -c %i file) on "
}

going_away()
{
	lockstat record -q churn 2 "$1"
	# The tasks may also wait for pages of their own program.
	lockstat report --blocked -l -t --json | jq -r '.rows[] | .waiter.comm as $comm |
		select($comm | test("^w[0-9]")).lock.objects[] | "\($comm) \(.type) \(.text)"' |
		grep -vE " on (9p|root|lockcon)| file ($here/churn|/usr/lib/.*)\$" | sort -u >named
	note "$(cut -d' ' -f2 named | sort | uniq -c | xargs)"
	expect_range "the files with a path" "$(grep -c " $PWD/" named)" 2
	expect_eq "the wrong names" "$(grep -vE "^(\S+) \S+ (\1 \(pid [0-9]+\)|tmpfs on $PWD/\1|$(
		)$PWD/\1/\1(\.new)?( \(deleted\))?|tmpfs \(0:[0-9]+\)|$(
		)inode [0-9]+ on tmpfs \(0:[0-9]+\)(, at /\1(\.new)? from .*)?)$" named)" ""
}

# has_object WORKLOAD REGEX: a lock of that workload has such a full name and object.
has_object()
{
	lockstat -a -l --details "${CSV[@]}" contend "$1" 8 1
	grep -E -m1 ", $2\$" report
}

long_in_lockdep add_case "files, a filesystem, a process, and things that only look like them" every_kind
long_in_lockdep add_case "files are renamed, unlinked and unmounted in mid-wait" changed_in_mid_wait
long add_case "a path in another mount namespace is marked" in_another_namespace
add_case "no wrong name while files, mounts and processes go away" going_away $((${QUICK:-0} ? 2 : 10))
long add_case "a socket has its addresses" await has_object udp '[^,]+, UDP 127\.0\.0\.1:7777 to 127\.0\.0\.1:7777'
long add_case "a dentry has its path" await has_object directory '[^,]+, /.*'
long add_case "a siglock has its process, when others wait for it" \
	await has_object signal 'siglock, signalled \(pid [0-9]+\)'
long add_case "a mount that another covers gives no path" covered
long_in_lockdep add_case_if "has_ext4 && modprobe -q overlay" "ext4 and overlayfs" \
	"files of an overlay that follow each other under one inode number" in_overlay
long_in_lockdep add_case "a folder above a mount point is renamed" folder_above_mount_renamed
long_in_lockdep add_case "-L PATH gives no all-clear while its helper is stuck" stuck_helper
long_in_lockdep add_case "an inode in a cache of znodes, as ZFS has" in_znode_cache
run_cases "$@"
