#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lockstat from end to end, against lock traffic of known count and length.
# shellcheck disable=SC2016 # the commands under test expand their own words
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

# expect_status STATUS COMMAND...
expect_status()
{
	local status=0

	"${@:2}" || status=$?
	expect_eq "the status of '${*:2}'" $status "$1"
}

# expect_one_line REGEX COMMAND...: lockstat fails, and says only this.
expect_one_line()
{
	expect_status 125 "${@:2}" >stdout 2>>stderr
	expect_eq "the output" "$(<stdout)" ""
	expect_eq "the number of lines in '$(<stderr)'" "$(wc -l <stderr)" 1
	expect_match "the message" "$(<stderr)" "$1"
	rm stderr
}

# The rounds outlast several reads of the device, so rows have to be merged.
by_caller()
{
	local i figures=(total min max)

	lockstat "${CSV[@]}" traffic wait "$1" count=20 hold=5000 step=1000 >reply
	read_truth reply
	expect_waits ", $(way_type "$1"), traffic_wait_$1\+0x[0-9a-f]+\$" 20
	for i in 0 1 2; do
		expect_range "the ${figures[i]} wait" "${row[i + 1]}" \
			"${truth[${figures[i]}_lo]}" "${truth[${figures[i]}_hi]}"
	done
}

by_lock()
{
	local type

	lockstat -l "${CSV[@]}" sh -c 'traffic wait rwsem_read count=3
		traffic wait rwsem_write count=4; traffic wait semaphore count=5' >reply
	type=$(way_type rwsem_read)
	expect_waits ", traffic_rwsem, ${type%:*}\$" 7
	expect_waits ', traffic_semaphore, semaphore$' 5
	grep -qE "^${row[4]} . traffic_semaphore" /proc/kallsyms ||
		fail "traffic_semaphore is not at ${row[4]}"
}

# A task waits for other locks too, so its row has no exact upper bound.
by_task()
{
	cp "$here/traffic" before
	cp "$here/traffic" after
	lockstat -t "${CSV[@]}" sh -c './before wait mutex count=3 >other
		exec ./after wait mutex count=200 hold=100' >reply
	read_truth reply
	find_row ", ${truth[pid]}, after\$"
	expect_range "the count" "${row[0]}" 200 400
	expect_range "the total wait" "${row[1]}" "${truth[total_lo]}"
	read_truth other
	find_row ", ${truth[pid]}, before\$"
	expect_range "the other task's count" "${row[0]}" 3 199
	no_row ', lockstat$'
}

sorted_text()
{
	local load='traffic wait mutex count=200 hold=100; traffic wait semaphore hold=900000'

	lockstat con -b -Y mutex,rt-mutex,semaphore -k Contended -E 1 -F 'Contended, wait_max' sh -c "($load) >reply" >report
	expect_eq "the header" "$(head -1 report)" \
		" contended     max wait         type   caller"
	expect_match "the first row" "$(sed -n 3p report)" \
		"^       200 +[0-9]+\.[0-9]{2} [um]s +$MUTEX   traffic_wait_mutex\+0x"
	expect_eq "what follows it" "$(sed -n 4p report)" ""
	lockstat -q -Y mutex,rt-mutex,semaphore -k wait_max sh -c "($load) >reply" >report
	expect_match "the longest" "$(head -1 report)" 'semaphore   traffic_wait_semaphore'
}

descendants_only()
{
	mkfifo begun ended
	lockstat "${CSV[@]}" sh -c 'echo >begun; cat ended
		sh -c "(sleep 0.2; traffic wait mutex count=6) &" | cat' >reply &
	cat begun
	traffic wait semaphore count=3
	echo >ended
	wait $!
	expect_waits "$MUTEX, traffic_wait_mutex" 6
	no_row traffic_wait_semaphore
}

whole_machine()
{
	start_reader -a "${CSV[@]}"
	traffic wait mutex count=4
	stop_reader $reader
	expect_waits "$MUTEX, traffic_wait_mutex" 4
}

interrupts()
{
	start_reader -a -t "${CSV[@]}"
	run_traffic wait raw_spinlock context=hardirq count=50
	stop_reader $reader
	find_row ', 0, \[hardirq\]$'
	expect_range "the count" "${row[0]}" 50
	expect_range "the total wait" "${row[1]}" "${truth[total_lo]}"
}

one_process()
{
	mkfifo go
	sh -c 'cat go; traffic wait rt_mutex count=2; exec traffic wait mutex count=5' &
	start_reader -p $! "${CSV[@]}"
	traffic wait semaphore count=3
	echo >go
	wait $reader
	expect_waits "$MUTEX, traffic_wait_mutex" 5
	expect_waits "rt-mutex, traffic_wait_rt_mutex" 2
	no_row traffic_wait_semaphore
}

two_runs()
{
	start_reader -a "${CSV[@]}" --output outer
	traffic wait mutex count=2
	set_param reset 1
	set_param enable 0
	lockstat "${CSV[@]}" traffic wait mutex count=3
	expect_waits "$MUTEX, traffic_wait_mutex" 3
	stop_reader $reader
	mv outer report
	expect_waits "$MUTEX, traffic_wait_mutex" 5
}

unloaded_module()
{
	lockstat "${CSV[@]}" sh -c 'traffic wait mutex count=2; sleep 1; rmmod lock_traffic'
	insmod "$here/module/lock_traffic.ko"
	expect_waits "$MUTEX, traffic_wait_mutex" 2
}

hung_lock()
{
	local first line

	line="still waiting: 1 for ([0-9]+)\.[0-9]{2} s, [0-9a-f]{16} traffic_semaphore \(semaphore\)"
	start_reader -a -l --output text
	first=$reader
	start_reader -a -l "${CSV[@]}" 2>footer
	park semaphore
	sleep 1
	stop_reader "$first"
	stop_reader $reader
	unpark
	expect_match "the text" "$(<text)" "$line"
	expect_match "the standard error of -x" "$(<footer)" "$line"
	expect_range "the seconds waited" "${BASH_REMATCH[1]}" 1 $((truth[total_hi] / 10 ** 9 + 1))
	no_row traffic_semaphore
}

# The waiter is stuck in the kernel, and the terminal is a real one.
# The waiter ignores the signal. If it died, its wait could end before the run does.
ctrl_c()
{
	local parks='env --ignore-signal=INT traffic wait mutex park=1'

	type_ctrl_c()
	{
		await is_parked
		printf '\003'
		await grep -q 'still waiting' screen
	}

	expect_status 130 env --default-signal=INT script -qec \
		"exec lockstat sh -c 'traffic wait semaphore count=2; $parks'" \
		/dev/null < <(type_ctrl_c) >screen
	expect_match "the screen" "$(<screen)" ' 2 .* semaphore   traffic_wait_semaphore'
	expect_match "the screen" "$(<screen)" "still waiting: 1 .* $MUTEX in traffic_wait_mutex"
}

# hangup COMMAND: the terminal goes away while COMMAND, which writes to it, is recording.
hangup()
{
	local terminal

	env --default-signal=HUP script -qec "$1 \
		sh -c 'echo \$PPID >pid; traffic wait semaphore count=3; touch done; exec sleep 100'" \
		/dev/null <>keys >screen &
	terminal=$!
	await test -e "done"
	kill -KILL $terminal
	await has_exited "$(<pid)"
	rm "done"
}

has_exited() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

dropped_session()
{
	mkfifo keys
	hangup 'exec lockstat record'
	expect_eq "the files" "$(echo lockstat*)" lockstat.data
	lockstat report "${CSV[@]}"
	expect_waits ', semaphore, traffic_wait_semaphore' 3
	rm report
	hangup "trap : EXIT; lockstat ${CSV[*]}"
	expect_waits ', semaphore, traffic_wait_semaphore' 3
}

# While the reader is stopped, nothing frees a row of the table.
overflow()
{
	local i sum

	start_reader -a -t -M 1 "${CSV[@]}" 2>footer
	kill -STOP $reader
	for ((i = 0; i < 100; i++)); do
		traffic wait mutex hold=100
	done
	kill -CONT $reader
	stop_reader $reader
	find_row ', 0, \[overflow\]$'
	expect_match "the footer" "$(<footer)" "table full: ${row[0]}; raise -M"
	sum=$(awk -F, '/, (traffic|\[overflow\])$/ { sum += $1 } END { print sum }' report)
	expect_range "the waits in rows and overflow" "$sum" 100
}

hostile_name()
{
	local name=$'=a,"\n\e[2J\xff'

	cp "$here/traffic" "$name"
	lockstat -t "${CSV[@]}" "./$name" wait mutex
	find_row ', \\075a\\054\\042\\012\\033\[2J\\377$'
	lockstat -t --output report "./$name" wait mutex
	find_row '   \\075a,\\042\\012\\033\[2J\\377$'
}

exit_status()
{
	expect_status 0 lockstat true
	expect_status 7 lockstat -a -- sh -c 'exit 7'
	expect_status 137 lockstat sh -c 'kill -KILL $$'
	expect_status 127 lockstat no-such-command
	touch unrunnable
	expect_status 126 lockstat ./unrunnable
	echo 'exit 4' >bare-script
	chmod +x bare-script
	expect_status 4 lockstat ./bare-script
}

no_descriptor_leaks()
{
	expect_eq "the command's descriptors" "$(lockstat --output report ls /proc/self/fd)" \
		"$(ls /proc/self/fd)"
}

bad_output()
{
	expect_one_line '--output.*no/report: No such' lockstat --output no/report touch ran
	[ ! -e ran ] || fail "the command ran"
	expect_refusal 'cannot write to /dev/full.*traffic_wait_semaphore' \
		lockstat --output /dev/full traffic wait semaphore

	mkdir small
	mount -t tmpfs -o size=4k none small
	afterwards umount small
	expect_one_line 'small/capture: No space' lockstat record -o small/capture touch ran
	[ ! -e ran ] || fail "the command ran"

	lockstat record -q -o /dev/stdout echo noise >capture
	[ -L /dev/stdout ] || fail "/dev/stdout has been replaced"
	lockstat report capture
}

refusals()
{
	expect_one_line 'run as root' as_nobody lockstat -a true
	expect_one_line 'no process 2147483647' lockstat -p 2147483647
	unload
	expect_one_line 'neither loaded nor installed' lockstat -a true
}

add_case "by caller: count and times" by_caller mutex
add_case "by lock: symbol and address, readers with writers" by_lock
add_case "by task: a row for each, and none for lockstat" by_task
add_case "text is sorted and cut as asked" sorted_text
add_case "a command's orphans count, and strangers do not" descendants_only
add_case "-a sees strangers, until SIGINT" whole_machine
add_case "interrupts have a row of their own" interrupts
add_case "-p follows a process and ends with it" one_process
add_case "runs disturb neither each other, nor need the counters" two_runs
add_case "names outlive their module" unloaded_module
add_case "a hung lock is in the footer" hung_lock
add_case "Ctrl-C prints the report" ctrl_c
add_case "a terminal that hangs up loses no recording" dropped_session
add_case "a full table overflows into a row" overflow
add_case "a hostile task name stays text" hostile_name
add_case "the exit status is passed on" exit_status
add_case "the command inherits no descriptor" no_descriptor_leaks
add_case "a bad --output is reported" bad_output
add_module_case "no privilege, process or module gets one line" refusals
run_cases "$@"
