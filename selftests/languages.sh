#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The user stacks of programs in other languages. The guest 6.12-languages has their compilers.
# In each program, checkout() calls save(), which writes to a pipe that nobody reads.
# shellcheck source=selftests/explain.sh
. "$(dirname "$0")/explain.sh"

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
	lockstat explain -p $program --output screen sleep 2
	lockstat waiting >now
	for report in screen now; do
		sed -z 's/\n * < / < /g' $report | grep ' from  *[^0-9]' | tee from
		[ ! "${VERBOSE:-}" ] || sed 's/^/# /' from >&3
		grep -E "from +$1" from
	done
}

cpp()
{
	cat >shop.cc <<-END
		#include <ostream>
		namespace std { extern ostream cout; static ios_base::Init init; }
		namespace shop {
		template <typename T> struct Ledger { void save(T row) { for (;;) std::cout << row; } };
		__attribute__((noipa)) void checkout() { Ledger<long>().save(1); }
		}
		int main() { shop::checkout(); }
	END
	g++ -O2 -g -o shop shop.cc
	stick ./shop
	expect_from 'std::.* < shop::Ledger<long>::save \(shop.cc:4\) < shop::checkout \(shop.cc:5\) < main'
}

rust()
{
	cat >shop.rs <<-END
		struct Ledger;
		impl Ledger { fn save(&self) { loop { println!("{:4000}", 1); } } }
		fn checkout() { Ledger.save() }
		fn main() { checkout() }
	END
	rustc -g "$@" shop.rs
	stick ./shop
	expect_from 'std::io::\S+ \S+ < <?shop::Ledger>?::save \(shop.rs:2\) < shop::checkout \(shop.rs:3\)'
}

golang()
{
	cat >shop.go <<-END
		package main
		import "os"
		func save() { for { os.Stdout.WriteString("0123456789abcdef0123456789abcdef") } }
		func checkout() { save() }
		func main() { checkout() }
	END
	GOCACHE=$PWD/cache go build shop.go
	stick ./shop
	expect_from 'os\.\S+ \S+ < main.save \(shop.go:3\) < main.checkout \(shop.go:4\) < main.main \S+$'
}

write_python()
{
	cat >shop.py <<-END
		def save():
		    while True: print("row" * 1000)
		def checkout(): save()
		checkout()
	END
}

PYTHON='(.* < )?save \(shop.py\) < checkout \(shop.py\) < <module> \(shop.py\)$'

python()
{
	write_python
	stick python3 -X perf shop.py
	expect_from "$PYTHON"
}

# Its pid is 1 there, and its /tmp is its own.
python_in_a_container()
{
	write_python
	mkfifo pipe
	exec 7<>pipe
	unshare -mpf --kill-child sh -c 'mount -t tmpfs none /tmp && cp shop.py /tmp && cd /tmp &&
		exec setpriv --reuid=65534 python3 -X perf shop.py' >pipe 7<&- &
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

	write_python
	stick python3 -X perf shop.py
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
	cat >Shop.java <<-END
		class Shop {
			static void save() { System.out.write(new byte[1], 0, 1); System.out.flush(); }
			static void checkout() { for (int i = 0; i < 1000; i++) save(); }
			public static void main(String[] words) { for (;;) checkout(); }
		}
	END
	javac -J-XX:TieredStopAtLevel=1 Shop.java
	stick java -XX:+PreserveFramePointer -XX:TieredStopAtLevel=1 -XX:-Inline -Xbatch Shop
	jcmd $program Compiler.perfmap
	expect_from '\S+ java.io.\S+ < void Shop.save\(\) < void Shop.checkout\(\)'
}

nodejs()
{
	cat >shop.js <<-END
		function save() { for (;;) require("fs").writeSync(1, "row".repeat(1000)); }
		function checkout() { save(); }
		checkout();
	END
	stick node --perf-basic-prof --interpreted-frames-native-stack shop.js
	expect_from '.*save \S*shop.js:1\S* < .*checkout \S*shop.js:2'
}

# with PROGRAM DESCRIPTION FUNCTION [ARGUMENT...]
with() { long add_case_if "command -v $1 >/dev/null" "$@"; }

with g++ "C++" cpp
with rustc "Rust" rust
with rustc "Rust, with its newer mangling" rust -C symbol-mangling-version=v0
with go "Go" golang
with python3 "Python" python
with python3 "Python in a container" python_in_a_container
with python3 "a map that is not the process's own gives no names" false_maps
with javac "Java" jvm
with node "Node" nodejs
run_cases "$@"
