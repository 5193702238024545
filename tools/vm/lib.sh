# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the scripts of this folder share: the guests, and where things are kept.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
vm=$top/tools/vm
cache=${LOCKCON_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lockcon}

# The release whose QEMU and linters serve every guest. QEMU 7.2, bookworm's,
# crashes SMP guests that patch their own code, as ftrace does.
tools_suite=trixie

say() { echo "== $*" >&2; }
die() { echo "${0##*/}: $*" >&2; exit 1; }

# Unpacks standard input, and reads on to its end. By default, tar leaves the archive's padding
# unread, and the writer can die of SIGPIPE.
untar() { tar -x --no-same-owner --ignore-zeros "$@"; }

# Sets suite and out, the build folder, for the guest named $1. Its kernel is either
# a flavour of Debian's, or patched and built from some configs.
select_guest()
{
	flavour='' configs=() builtin='' kernel_of=$1 make_options=() arch=x86_64 sort=
	kernel_options=()
	case $1 in
	6.1)		suite=bookworm flavour=amd64 ;;
	6.12)		suite=trixie flavour=amd64 ;;
	6.12-rt)	suite=trixie flavour=rt-amd64 ;;
	6.12-arm64)	suite=trixie flavour=arm64 arch=aarch64
			make_options=(CC=aarch64-linux-gnu-gcc) ;;
	6.12-peers)	suite=trixie flavour=amd64 sort=peers ;;
	6.1-servers)	suite=bookworm flavour=amd64 sort=servers ;;
	6.12-servers)	suite=trixie flavour=amd64 sort=servers ;;
	7.x-servers)	suite=trixie-backports flavour=amd64 sort=servers ;;
	6.12-languages)	suite=trixie flavour=amd64 sort=languages ;;
	6.12-clean)	suite=trixie flavour=amd64 sort=clean ;;
	6.12-systemd)	suite=trixie flavour=amd64 sort=systemd ;;
	7.x)		suite=trixie-backports flavour=amd64 ;;
	6.12-patched)	suite=trixie configs=(base patched voluntary lean) ;;
	6.12-debug)	suite=trixie configs=(base patched tracers distribution debug)
			# The same code, built sooner. Gdb finds fewer local variables.
			kernel_options=(KCFLAGS=-fno-var-tracking-assignments) ;;
	6.12-debug-ftrace)
			suite=trixie kernel_of=6.12-debug make_options=(LOCKCON_HOOKS=ftrace) ;;
	6.12-clang)	suite=trixie sort=clang configs=(base tracers frame_pointers stalls)
			kernel_options=(CC=clang) make_options=(CC=clang) ;;
	6.12-kcsan)	suite=trixie configs=(base tracers kcsan) kernel_options=(KCSAN_SANITIZE=n) ;;
	6.12-builtin)	suite=trixie configs=(base patched voluntary lean builtin) builtin=1 ;;
	6.12-lock_stat)	suite=trixie configs=(base patched voluntary lean lock_stat) ;;
	6.12-bare)	suite=trixie configs=(base voluntary lean) ;;
	7.x-patched)	suite=trixie-backports configs=(base patched lean) ;;
	*)		die "no guest is named '$1': see Documentation/dev/testing.rst" ;;
	esac
	out=$cache/build/$(sha256sum <<<"$top" | cut -c-12)/$1
}

# Fetches the selected guest if need be, and sets release, the root that builds for it
# and the guest_root that it boots from. Inside the first, with the options in
# with_kernel, kdir is its kernel's build folder and image the kernel. The options in
# with_modules add a built kernel's modules to a guest_root at /mnt. To build a kernel,
# the caller must have called take_turn.
fetch_guest()
{
	local kernel

	with_modules=()
	if [ "$arch" = aarch64 ]; then
		root=$("$vm/root" "$suite" cross) && guest_root=$("$vm/root" "$suite" arm64) || exit
	else
		root=$("$vm/root" "$suite" "$sort") && guest_root=$root || exit
	fi
	if [ -z "$flavour" ]; then
		kernel=$("$vm/kernel" "$kernel_of") || exit
		release=$(<"$kernel/include/config/kernel.release")
		with_kernel=(--ro-bind "$kernel" /srv) kdir=/srv image=/srv/arch/x86/boot/bzImage
		with_modules=(--ro-bind "$kernel/.modules/lib/modules" /mnt/usr/lib/modules)
		return
	fi
	release=$(find "$guest_root/usr/lib/modules" -maxdepth 1 -regextype egrep \
		-regex ".*[0-9]-$flavour" -printf '%f\n')
	with_kernel=(--ro-bind "$guest_root/usr/src" /usr/src)
	kdir=/usr/src/linux-headers-$release image=/mnt/boot/vmlinuz-$release
}

# inside ROOT [BWRAP OPTION...] COMMAND...: runs COMMAND in a read-only ROOT.
inside()
{
	bwrap --ro-bind "$1" / --dev /dev --proc /proc --tmpfs /tmp \
		--die-with-parent --clearenv --setenv LC_ALL C.UTF-8 \
		--setenv PATH /usr/sbin:/usr/bin "${@:2}"
}

# Guests and builds take turns: two at once starve each other's vCPUs.
take_turn()
{
	mkdir -p "$cache"
	exec 8>"$cache/lock"
	flock -n 8 || { say "Waiting for another guest or build"; flock 8; }
}

need()
{
	command -v "$1" >/dev/null || die "$1 is missing: install the package $2"
}

# Prints apt's sources for the suite $1, on the mirrors that the host uses.
sources()
{
	local base=${1%-backports} main security

	main=$(mirror Debian)
	security=$(mirror Debian-Security)
	[ "$main" ] || die "apt knows no Debian mirror: add one, and run 'apt-get update'"

	echo "deb $main $base main"
	[ "$1" = "$base" ] || echo "deb $main $1 main"
	[ -z "$security" ] || echo "deb $security $base-security main"
}

mirror()
{
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}
