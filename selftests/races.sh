#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Keeps the lock-free code busy beside its readers, for a kernel with KCSAN to judge.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

KCSAN=/sys/kernel/debug/kcsan

counter() { awk -v name="$1:" '$1 == name { print $2 }' $KCSAN; }

# watched COMMAND...
watched()
{
	local before

	before=$(counter setup_watchpoints)
	while sleep 0.1; do
		cat $STATS
		lockstat waiting -v
	done >/dev/null &
	"$@"
	note "$(($(counter setup_watchpoints) - before)) accesses were watched"
	expect_range "the accesses watched" $(($(counter setup_watchpoints) - before)) 1000
	expect_eq "races" "$(counter data_races) $(counter races_unknown_origin)" "0 0"
}

sampling()
{
	set_param acquires 1
	perf record -o perf.data -a -g -e lock-contentions contend mmap 6 2
	set_param reset 1
}

for load in mmap directory pipe; do
	add_case "$load: by lock, task and stack" watched lockstat -a -l -t -v contend $load 6 2
	add_case "$load: holders and holds" watched lockstat record -a --hold contend $load 6 2
done
add_case "acquisitions and samples" watched sampling
add_case "a full table" watched lockstat -a -l -M 64 traffic flood locks count=10000 hot=1000
add_case "nested contexts" watched lockstat -a -l traffic nest contexts count=20
run_cases "$@"
