#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The user stacks of the programs in languages/, each of which writes to a pipe that nobody reads.
# "make -C languages" builds those, and the guest 6.12-languages has what that takes.
# shellcheck source=selftests/explain.sh
. "$(dirname "$0")/explain.sh"

SHOPS=$here/languages

is_stuck() { grep -qs pipe_write /proc/"$1"/task/*/stack; }

# stick COMMAND...: leaves it waiting, in the task $program.
stick()
{
	mkfifo pipe
	exec 7<>pipe
	"$@" >pipe 7<&- &
	program=$!
	await is_stuck $program
}

# expect_from REGEX: both explain and waiting have such a stack.
expect_from()
{
	lockstat explain -p "$program" --output screen sleep 2
	lockstat waiting >now
	for report in screen now; do
		sed -z 's/\n * < / < /g' $report | grep ' from  *[^0-9]' | tee from
		[ ! "${VERBOSE:-}" ] || sed 's/^/# /' from >&3
		grep -E "from +$1" from
	done
}

# stuck_in REGEX COMMAND...
stuck_in()
{
	stick "${@:2}"
	expect_from "$1"
}

PYTHON='(.* < )?save \(shop.py\) < checkout \(shop.py\) < <module> \(shop.py\)$'
RUST='std::io::\S+ \S+ < <?shop::Ledger>?::save \(shop.rs:3\) < shop::checkout \(shop.rs:4\)'

# Its pid is 1 there, and its /tmp is its own.
python_in_a_container()
{
	mkfifo pipe
	exec 7<>pipe
	unshare -mpf --kill-child sh -c "mount -t tmpfs none /tmp && cd /tmp &&
		exec setpriv --reuid=65534 python3 -X perf $SHOPS/shop.py" >pipe 7<&- &
	await pgrep -x python3
	program=$(pgrep -x python3)
	afterwards kill -KILL "$program"
	await is_stuck "$program"
	expect_from "$PYTHON"
}

# Each file has the right names, and is not the process's own.
false_maps()
{
	local map trick

	stick python3 -X perf "$SHOPS/shop.py"
	map=/tmp/perf-$program.map
	mv "$map" true.map
	for trick in "ln -s $PWD/true.map" "ln true.map" "install -o 65534 true.map" mkfifo \
		"touch -d yesterday true.map; cp -p true.map"; do
		eval "$trick $map"
		lockstat waiting >now
		grep from now
		! grep checkout now || fail "'$trick' has given names"
		rm "$map"
	done
	cp true.map "$map"
	lockstat waiting | grep checkout
}

jvm()
{
	stick java -XX:+PreserveFramePointer -XX:TieredStopAtLevel=1 -XX:-Inline -Xbatch -cp "$SHOPS" Shop
	jcmd $program Compiler.perfmap
	expect_from '\S+ java.io.[^<]+ < void Shop.save\(\) < void Shop.checkout\(\)'
}

add_case "C++" stuck_in \
	'std::.* < shop::Ledger<long>::save \(shop.cc:4\) < shop::checkout \(shop.cc:5\) < main' \
	"$SHOPS/shop-c++"
add_case "Rust" stuck_in "$RUST" "$SHOPS/shop-rust"
add_case "Rust, with its newer mangling" stuck_in "$RUST" "$SHOPS/shop-rust-v0"
add_case "Go" stuck_in \
	'fmt.Printf \S+ < main.save \(shop.go:6\) < main.checkout \(shop.go:7\) < main.main \S+$' \
	"$SHOPS/shop-go"
add_case "Python" stuck_in "$PYTHON" python3 -X perf "$SHOPS/shop.py"
add_case "Python in a container" python_in_a_container
add_case "a map that is not the process's own gives no names" false_maps
add_case "Java" jvm
add_case "Node" stuck_in '.*save \S*shop.js:2\S* < .*checkout \S*shop.js:3' \
	node --perf-basic-prof --interpreted-frames-native-stack "$SHOPS/shop.js"
run_cases "$@"
