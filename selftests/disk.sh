# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2120
# A disk that can be made slow, for the tests of real stalls.
# shellcheck source=selftests/explain.sh
. "$(dirname "${BASH_SOURCE[0]}")/explain.sh"

has_slow_disk() { has_ext4 && modprobe -q dm-delay; }

# delay READ_MS WRITE_MS
delay() { stall disk delay lockcon "$loop" "$1" "$2"; }

# make_disk [MKFS...]: makes $disk, with no delay yet, over an empty filesystem: by default an ext4.
make_disk()
{
	[ $# != 0 ] ||
		set -- mkfs.ext4 -b 4096 -O ^metadata_csum -E lazy_itable_init=0,lazy_journal_init=0
	truncate -s "${SIZE:-64M}" image
	"$@" -q image
	loop=$(losetup -f --show image)
	afterwards losetup -d "$loop"
	disk=$(stall disk add lockcon)
	afterwards stall disk remove lockcon
	delay 0 0
}

# mount_disk [OPTION...]: mounts it at slow/, with two pages in slow/file.
mount_disk()
{
	[ $# != 0 ] || set -- -t ext4 -o noinit_itable,commit=60
	mkdir slow
	mount "$@" "/dev/$disk" slow
	afterwards umount slow
	afterwards delay 0 0
	head -c 8192 /dev/zero >slow/file
	sync -f slow
}

disk_case() { add_case_if has_slow_disk "loop devices, ext4 and dm-delay" "$@"; }
