# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the shell tests share. A test sources this, names its cases with
#
#	add_case DESCRIPTION FUNCTION [ARGUMENT...]
#
# or with add_case_if, and ends with run_cases "$@". Each case runs in a subshell
# under "set -e", in an empty folder, with both modules loaded and the counters at
# zero. An argument to the test is a regular expression that picks cases. With QUICK=1
# in the environment, the cases that are marked "long" are left out.
#
# Under lockdep and emulation a process costs a tenth of a second, so the helpers
# that every case calls make do with the shell.

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
kselftest=${KSRC:+$KSRC/tools/testing/selftests}

PATH=$here:$PATH
# The checkout's module, or else the one that is installed.
MODULE=$here/../lockcon.ko
[ -e "$MODULE" ] || MODULE=$(modinfo -n lockcon 2>/dev/null) || true
STATS=/sys/kernel/debug/lockcon/stats
PARAMS=/sys/module/lockcon/parameters
PARKED=/sys/kernel/debug/lock_traffic/parked
RUN=/sys/kernel/debug/lock_traffic/run
TRACING=/sys/kernel/tracing
# Matches mutex_lock() in ftrace's lists. Lockdep gives it another name.
MUTEX_LOCK='^mutex_lock(_nested)? '

descriptions=()
commands=()
left_out=()
undo=
declare -A col truth

is_rt() { [ -e /sys/kernel/realtime ]; }
kernel_has_patch() { [ -e /proc/self/lockstat ]; }
is_builtin() { is_loaded && [ ! -e /sys/module/lockcon/initstate ]; }
has_lockdep() { [ -e /proc/lockdep ]; }
has_kprobes() { [ -e $TRACING/kprobe_events ]; }
is_loaded() { [ -d /sys/module/lockcon ]; }

# kernel_before MAJOR MINOR
kernel_before()
{
	local major minor

	IFS=.- read -r major minor _ </proc/sys/kernel/osrelease
	((major < $1 || (major == $1 && minor < $2)))
}

# shellcheck disable=SC2120 # parameters are optional
load() { insmod "$MODULE" "$@"; }
unload() { rmmod lockcon; }
set_param() { echo "$2" >"$PARAMS/$1"; }

# Whether lockcon uses the patch's hooks. It can be built to use ftrace on a patched kernel.
is_patched()
{
	kernel_has_patch && { is_loaded || load; } && grep -qx 'hooks patch' /proc/lockcon/stats
}

fail()
{
	echo "$*" >&2
	exit 1
}

# Shows a measured figure, even if the case passes.
note() { echo "# $*" >&3; }

# expect_eq WHAT VALUE EXPECTED
expect_eq()
{
	[ "$2" = "$3" ] || fail "$1 is '$2', not '$3'"
}

# expect_range WHAT VALUE LEAST [MOST]
expect_range()
{
	if ! [[ $2 =~ ^-?[0-9]+$ ]] || (($2 < $3 || $2 > ${4:-$2})); then
		fail "$1 is '$2', not in $3..${4:-}"
	fi
}

# expect_near WHAT VALUE TRUTH PERCENT
expect_near()
{
	expect_range "$1" "$2" $(($3 * (100 - $4) / 100)) $(($3 * (100 + $4) / 100))
}

# expect_waited WHAT VALUE: within 5% of what the waiter timed. Lockdep's checks are in
# that time and in no wait, so there the holder's is the lower bound.
expect_waited()
{
	local least=${truth[total_hi]}

	! has_lockdep || least=${truth[total_lo]}
	expect_range "$1" "$2" $((least * 95 / 100)) $((truth[total_hi] * 105 / 100))
}

# expect_match WHAT TEXT REGEX
expect_match()
{
	[[ $2 =~ $3 ]] || fail "$1 does not match '$3': $2"
}

# expect_refusal REGEX COMMAND...: COMMAND fails, and says why.
expect_refusal()
{
	local output

	! output=$("${@:2}" 2>&1) || fail "'${*:2}' succeeded: $output"
	expect_match "what '${*:2}' said" "$output" "$1"
}

# await COMMAND...: polls until it succeeds.
await()
{
	local deadline=$((SECONDS + 30))

	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for '$*'"
		sleep 0.05
	done
}

# Moves this shell to a cgroup. One named lockcon-* is removed after the case.
in_cgroup()
{
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p "/sys/fs/cgroup/$1"
	echo 0 >"/sys/fs/cgroup/$1/cgroup.procs"
}

# set_cpus 0|1: takes all CPUs but the first offline, or brings them back.
set_cpus()
{
	local cpu

	for cpu in /sys/devices/system/cpu/cpu[1-9]*; do
		echo "$1" >"$cpu/online"
	done
}

as_nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }

# read_truth FILE: puts the KEY=VALUE words that traffic printed in truth[].
read_truth()
{
	local word words

	truth=()
	while read -ra words && [[ ${words[0]:-} != pid=* ]]; do :; done <"$1"
	[[ ${words[0]:-} == pid=* ]] || fail "traffic left no reply in $1"
	for word in "${words[@]}"; do
		truth[${word%%=*}]=${word#*=}
	done
}

# run_traffic acquire|wait NAME [KEY=VALUE...]: runs it, and fills truth[].
run_traffic()
{
	traffic "$@" >reply
	read_truth reply
}

is_parked() { [ "$(<$PARKED)" = Y ]; }

# park WAY [OPTION...]: starts one wait in the task $parked, which lasts until unpark.
park()
{
	traffic wait "$@" park=1 >parked.reply &
	parked=$!
	await is_parked
}

unpark()
{
	echo N >$PARKED
	wait "$parked"
	read_truth parked.reply
}

# start_mess ARGUMENT...: returns once the task $mess has made its mess.
start_mess()
{
	[ -p ready ] || mkfifo ready
	mess "$@" >ready &
	mess=$!
	read -r _ <ready || fail "'mess $*' failed"
}

has_ext4()
{
	modprobe -qa loop ext4 2>/dev/null
	grep -qw ext4 /proc/filesystems && [ -e /dev/loop-control ]
}

# Mounts a filesystem for the case to freeze, at frozen/, with an empty frozen/file.
mount_ext4()
{
	truncate -s 8M image
	mkfs.ext4 -q -O ^metadata_csum,^has_journal image
	mkdir frozen
	mount -o loop image frozen
	afterwards umount frozen
	: >frozen/file
	# Killing the writers does not end their wait, so this must come before end_jobs.
	trap 'fsfreeze -u frozen 2>/dev/null || true; end_case' EXIT
}

# A way to wait for each type of lock.
ways()
{
	echo raw_spinlock spinlock rwlock_{read,write} mutex rwsem_{read,write} semaphore \
		rt_mutex pcpu_{read,write,writers}
}

# The ways that spin where no tracepoint says so.
silent_ways()
{
	echo spinlock_first
	is_rt || echo rwlock_irq rwsem_spin
}

# The symbol of the lock that the way $1 waits for.
way_lock()
{
	case $1 in
	rwlock_*)	echo traffic_rwlock ;;
	rwsem_*)	echo traffic_rwsem ;;
	pcpu_*)		echo traffic_pcpu_sem ;;
	nested)		echo traffic_nested_lock ;;
	spinlock_first)	echo traffic_raw_spinlock ;;
	mutex_spin)	echo traffic_mutex ;;
	srcu*)		echo traffic_srcu ;;
	rcu_barrier)	echo rcu_barrier ;;
	rcu*)		echo "synchronize_$1" ;;
	*)		echo "traffic_$1" ;;
	esac
}

# The type of that wait.
way_type()
{
	local rt=

	! is_rt || rt=rt:
	case $rt$1 in
	*raw_spinlock | *nested | spinlock)	echo spinlock ;;
	*spinlock_first)			echo spinlock ;;
	*srcu*)					echo srcu ;;
	*rcu*)					echo rcu ;;
	mutex_spin)				echo mutex ;;
	*rt_mutex | rt:spinlock | rt:mutex)	echo rt-mutex ;;
	rt:rw*_read)				echo rwlock-rt:R ;;
	rt:rw*_write)				echo rwlock-rt:W ;;
	rwlock_read | rwlock_irq)		echo rwlock:R ;;
	rwlock_*)				echo rwlock:W ;;
	rwsem_read)				echo rwsem:R ;;
	rwsem_*)				echo rwsem:W ;;
	*pcpu_read)				echo pcpu-sem:R ;;
	*pcpu_*)				echo pcpu-sem:W ;;
	*)					echo "$1" ;;
	esac
}

snapshot() { cat $STATS >stats; }

# read_row REGEX [FILE]: puts the counts of the one matching row in col[].
read_row()
{
	local column lines=() words

	while read -ra words; do
		[[ ! ${words[*]} =~ $1 ]] || lines+=("${words[*]}")
	done <"${2:-stats}"
	[ ${#lines[@]} = 1 ] || fail "${#lines[@]} rows match '$1': ${lines[*]}"
	read -ra words <<<"${lines[0]}"
	col=([line]=${lines[0]} [id]=${words[1]} [caller]=${words[4]})
	words=("${words[@]: -7}")
	for column in acquires contended failed total min max spin; do
		col[$column]=${words[0]}
		words=("${words[@]:1}")
	done
}

# lock_row WAY [FILE]
lock_row() { read_row "^(lock|grace) [0-9]+ $(way_type "$1") $(way_lock "$1")([+][^ ]*)? " "${2:-}"; }

# task_row PID|CONTEXT [FILE]
task_row() { read_row "^task ([0-9]+ )?$1 [^0-9]" "${2:-}"; }

# field TAG NAME [FILE]: the value on a line such as "loss no_begin 1".
field() { awk -v tag="$1" -v name="$2" '$1 == tag && $2 == name { print $3 }' "${3:-stats}"; }

# How many functions have an ftrace hook on them.
hooks() { grep -c '^[^[:space:]]' /sys/kernel/tracing/enabled_functions || true; }

# memory_in_use [all]: in KiB, the kernel's or everyone's. Pages on the per-CPU lists are
# free, though MemFree leaves them out.
memory_in_use()
{
	awk -v all="${1:-}" '/^MemTotal:/ { used += $2 }
		/^(MemFree|Cached|SReclaimable):/ || !all && /^AnonPages:/ { used -= $2 }
		$1 == "count:" { used -= 4 * $2 }
		END { print used }' /proc/meminfo /proc/zoneinfo
}

# Kernel memory is freed lazily, so wait until it has stopped falling.
# shellcheck disable=SC2120 # the parameter is optional
settled_memory()
{
	local before now

	now=$(memory_in_use "$@")
	while before=$now; sleep 0.5; now=$(memory_in_use "$@"); ((now < before - 64)); do :; done
	echo "$now"
}

# The kinds= mask for a type of wait.
kind_mask()
{
	local bit=1 kind

	for kind in spinlock rwlock mutex rwsem semaphore pcpu-sem rt-mutex rwlock-rt rcu srcu; do
		[ "$kind" != "${1%:*}" ] || break
		bit=$((bit * 2))
	done
	printf '%#x' $bit
}

# perf_stat ARGUMENT...: puts the events' values, in order, in count[].
perf_stat()
{
	local value

	perf stat -x';' -o perf.csv "$@" >reply
	count=()
	while IFS=';' read -r value _; do
		[[ $value == @(|\#*) ]] || count+=("${value%.00}")
	done <perf.csv
}

add_case()
{
	if [ "${is_long:-}" ] && [ "${QUICK:-}" = 1 ]; then
		left_out+=("$1 (needs a run without QUICK=1)")
		return
	fi
	printf -v "commands[${#descriptions[@]}]" '%q ' "${@:2}"
	descriptions+=("$1")
}

# add_case_if CONDITION NEED DESCRIPTION FUNCTION [ARGUMENT...]
# For a case that some guests cannot run. CONDITION is shell code. Where it is false,
# the case is not in the plan, and a TAP comment says that the case needs NEED.
add_case_if()
{
	if eval "$1"; then
		add_case "${@:3}"
	else
		left_out+=("$3 (needs $2)")
	fi
}

# long add_case...: marks a case that takes too long for "make test".
long() { is_long=1 "$@"; }

# The same, but only under lockdep. "make test" runs the case on a faster kernel.
long_in_lockdep() { if has_lockdep; then long "$@"; else "$@"; fi; }

# For a case that unloads lockcon, which one that is built in cannot be.
add_module_case() { add_case_if '! is_builtin' "lockcon as a module" "$@"; }

# Undoes whatever the case before may have left.
fresh_state()
{
	[ -e $PARKED ] || insmod "$here/module/lock_traffic.ko"
	echo N >$PARKED
	! compgen -G '/sys/fs/cgroup/lockcon-*' >/dev/null || rmdir /sys/fs/cgroup/lockcon-* || true
	if is_loaded && [[ $(<$PARAMS/dashed_events) != [Y1] ]]; then
		unload
	fi
	is_loaded || load
	set_param enable 1
	set_param silent_waits 1
	set_param return_probes 1
	set_param acquires 0
	set_param reset 1
}

# afterwards COMMAND...: runs it when the case ends, however that is, and once its jobs have.
afterwards()
{
	printf -v undo '%s\n%s' "${*@Q}" "$undo"
}

# with_sysctl NAME VALUE COMMAND...
with_sysctl()
{
	afterwards sysctl -q "$1=$(sysctl -n "$1")"
	sysctl -q "$1=$2"
	"${@:3}"
}

end_case()
{
	end_jobs
	set +e
	eval "$undo"
}

end_jobs()
{
	local job

	[ "${!:-}" ] || return 0
	for job in $(jobs -p); do
		kill -KILL "$job" || true
	done 2>/dev/null
	wait 2>/dev/null
}

# print_time START: as a TAP comment, the seconds since $EPOCHREALTIME was START.
print_time()
{
	local tenths=$(((${EPOCHREALTIME/[.,]/} - ${1/[.,]/}) / 100000))

	echo "# $((tenths / 10)).$((tenths % 10)) s"
}

run_cases()
{
	local i line picked=() scratch start status

	# shellcheck source=/dev/null
	. "${kselftest:-$here/..}/kselftest/ktap_helpers.sh"
	ktap_print_header
	if [ "$UID" != 0 ]; then
		ktap_skip_all "these tests load modules: run them as root, in a guest"
		exit "$KSFT_SKIP"
	fi
	for i in "${!descriptions[@]}"; do
		[[ ! ${descriptions[i]} =~ ${1:-.} ]] || picked+=("$i")
	done
	for line in "${left_out[@]}"; do
		[[ ! ${line% (needs *} =~ ${1:-.} ]] || echo "# left out: $line"
	done
	[ ${#picked[@]} != 0 ] || ktap_exit_fail_msg "no case matches '${1:-}'"
	ktap_set_plan ${#picked[@]}

	scratch=$(mktemp -d)
	mkdir "${picked[@]/#/$scratch/}"
	for i in "${picked[@]}"; do
		start=$EPOCHREALTIME
		# As part of a condition, the subshell would ignore "set -e".
		(
			set -Eeuo pipefail
			shopt -s inherit_errexit
			trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
			trap end_case EXIT
			cd "$scratch/$i"
			fresh_state
			eval "${commands[i]}"
		) 3>&1 >"$scratch/log" 2>&1
		status=$?
		if [ $status = 0 ]; then
			ktap_test_pass "${descriptions[i]}"
		else
			while IFS= read -r line; do echo "# $line"; done <"$scratch/log"
			head -20 "$scratch/$i/report" 2>/dev/null | sed 's/^/# report: /'
			ktap_test_fail "${descriptions[i]}"
		fi
		print_time "$start"
	done

	rm -rf "$scratch"
	rmmod lock_traffic
	! is_loaded || is_builtin || unload
	ktap_finished
}
