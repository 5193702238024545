# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2016
# The profilers that are compared, and how each is run. $PERF is a perf that has BPF.

PERF=${PERF:-perf}

# These are the defaults. lockcon's always-on counters are on under lockstat too.
ours=(lockcon 'lockcon silent_waits=0' 'lockcon acquires=1' 'perf stat -e lock-acquires'
	'lockstat -t' lockstat 'lockstat -v' 'lockstat -o' 'lockstat --hold' 'lockstat explain'
	'lockstat record' 'lockstat catch')
peers=('perf lock -b -t' 'perf lock -b' 'perf lock -b -o' 'perf lock record' 'perf --off-cpu'
	klockstat 'bpftrace waits' 'bpftrace acquires')

BPFTRACE_WAITS='
	tracepoint:lock:contention_begin /!@start[tid]/ { @start[tid] = nsecs; }
	tracepoint:lock:contention_end /@start[tid]/ {
		@waits[comm] = count();
		@time[comm] = sum(nsecs - @start[tid]);
		delete(@start[tid]);
	}'
# The kernel refuses BPF on the spinlock functions.
BPFTRACE_ACQUIRES='fentry:mutex_lock, fentry:down_read { @acquires = count(); }'

# It takes no command, and says when it has begun. Debian gives it a suffix.
under_klockstat()
{
	local pid

	stdbuf -oL "$(command -v klockstat-libbpf || echo klockstat)" -n 1000 >report &
	pid=$!
	until [ -s report ]; do
		kill -0 $pid
		sleep 0.1
	done
	"$@"
	kill -INT $pid
	wait $pid
}

under_lockcon()
{
	local words

	read -ra words <<<"$1"
	case $1 in
	lockcon*)	load "${words[@]:1}"; "${@:2}"; cp "$STATS" report ;;
	'lockstat explain'* | 'lockstat record' | 'lockstat catch')
			load; "${words[@]}" -a --output report "${@:2}" ;;
	lockstat*)	load; "${words[@]}" -a -qx, --output report "${@:2}" ;;
	*)		load; "${words[@]}" -a -o report "${@:2}" ;;
	esac
	unload
}

# under PROFILER COMMAND...: it watches the whole machine, and leaves its findings in "report".
under()
{
	local contention=("$PERF" lock contention -q -x ',' --output report)

	: >report
	case $1 in
	none)			"${@:2}" ;;
	'perf lock -b')		"${contention[@]}" -b -a "${@:2}" ;;
	'perf lock -b -t')	"${contention[@]}" -b -a -t "${@:2}" ;;
	'perf lock -b -o')	"${contention[@]}" -b -a -o "${@:2}" ;;
	'perf --off-cpu')	"$PERF" record --off-cpu -e dummy -a -N --no-bpf-event -- "${@:2}"
				"$PERF" report --stdio >off-cpu
				mv off-cpu report ;;
	'perf lock record')	"$PERF" lock record -a -N --no-bpf-event -- "${@:2}"
				[ "${*: -1}" != truth ] || "${contention[@]}" ;;
	klockstat)		under_klockstat "${@:2}" ;;
	'bpftrace waits')	bpftrace -o report -e "$BPFTRACE_WAITS" -c "/bin/bash ${*:2}" ;;
	'bpftrace acquires')	bpftrace -o report -e "$BPFTRACE_ACQUIRES" -c "/bin/bash ${*:2}" ;;
	'LOCK_STAT off')	sysctl -q kernel.lock_stat=0; "${@:2}" ;;
	LOCK_STAT)		sysctl -q kernel.lock_stat=1; echo 0 >/proc/lock_stat; "${@:2}"
				cp /proc/lock_stat report ;;
	lockcon* | lockstat* | 'perf stat'*)
				under_lockcon "$@" ;;
	*)			fail "no profiler is named '$1': see tools/bench/profilers.sh" ;;
	esac
}

# These report acquisitions or holders, if anything.
reports_waits() { [[ $1 != @(none|'perf stat'*|'bpftrace acquires'|*-o|*--hold|*explain|'lockstat record'|*catch|*-cpu) ]]; }

# reported PROFILER WAY: how many waits its report has under the true caller, or the true task.
reported()
{
	case $1 in
	lockcon*)	awk -v way="$2" '$1 == "task" && $4 == way { n += $6 } END { print n + 0 }' ;;
	*-t)		awk -F', *' -v way="$2" '$NF == way { n += $1 } END { print n + 0 }' ;;
	'bpftrace waits')
			awk -v row="@waits[$2]:" '$1 == row { n += $2 } END { print n + 0 }' ;;
	klockstat)	awk -v row="traffic_wait_$2+" '/Hold/ { exit }
				index($1, row) == 1 { n += $4 } END { print n + 0 }' ;;
	LOCK_STAT)	awk -v row="traffic_wait_$2+" '/^ *-+$/ { part++ } /:/ { part = 0 }
				part == 1 && index($4, row) == 1 { n += $2 } END { print n + 0 }' ;;
	*)		awk -F', *' -v row="traffic_wait_$2+" \
				'index($NF, row) == 1 { n += $1 } END { print n + 0 }' ;;
	esac <report
}
