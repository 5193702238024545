# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Work on the kernel source in the folder $tree, with the tools of $root.
# shellcheck source=tools/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Sets archive, version and series for the selected guest.
find_source()
{
	archive=$("$vm/source" "$suite")
	version=${archive##*-}
	version=${version%.tar.xz}
	series=$top/kernel/patches/$version
	[ -d "$series" ] || die "Debian's $suite now has Linux $version: port a series to $series"
}

in_tree() { inside "$root" --bind "$tree" /srv --ro-bind "$top" /mnt --chdir /srv "$@"; }

unpack()
{
	need xz xz-utils
	mkdir -p "$tree"
	xz -dT0 <"$archive" | untar --strip-components=1 -C "$tree"
}

apply_series()
{
	local patch

	for patch in "$series"/*.patch; do
		in_tree patch -s -p1 --fuzz=0 <"$patch" || die "${patch##*/} does not apply"
	done
}

# Switches on the options on standard input, and no more than they need.
configure()
{
	local missing

	cat >"$tree/.wanted"
	in_tree make -s "${kernel_options[@]}" KCONFIG_ALLCONFIG=.wanted allnoconfig
	missing=$(grep ^CONFIG "$tree/.wanted" | grep -vxFf "$tree/.config" || true)
	[ -z "$missing" ] || die "Linux $version does not take ${missing//$'\n'/ }"
}
