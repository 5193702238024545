#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a machine cannot measure is absent, and check says so. This needs a boot of its own: on x86,
# under a hypervisor that offers no paravirtual spinlocks, and with slub_debug=Z.
# shellcheck source=selftests/reader.sh
. "$(dirname "$0")/reader.sh"

# expect_verdict WHAT true|false [REMEDY_REGEX]
expect_verdict()
{
	{ lockstat check --json || true; } |
		jq -r --arg what "$1" '.rows[] | select(.what == $what) | "\(.works) \(.remedy)"' >verdict
	expect_match "the verdict on '$1'" "$(<verdict)" "^$2 .*${3:-}"
}

without_the_source()
{
	set_param silent_waits 0
	set_param reset 1
	run_traffic wait spinlock_first count=5
	snapshot
	read_row '^type spinlock '
	expect_eq "the waits for spinlocks" "${col[contended]}" -
	grep -x 'long_type spinlock - - - - -' stats
	lockstat stats --prometheus >metrics
	grep '^lockcon_waits_total{type="mutex"}' metrics
	! grep spinlock metrics || fail "a metric has spinlocks"
	expect_verdict 'always-on spinlocks' false silent_waits
}

with_the_source()
{
	run_traffic wait spinlock_first count=5
	snapshot
	lock_row spinlock_first
	expect_eq "the waits" "${col[contended]}" 5
	lockstat stats --prometheus | grep '^lockcon_waits_total{type="spinlock"} [1-9]'
	expect_verdict 'always-on spinlocks' true
}

red_zones()
{
	expect_verdict 'names by type' false 'red zones'
	expect_verdict objects false 'red zones'
}

add_case "spinlocks that no source sees have no figures" without_the_source
add_case "the parameters that check names bring those figures" with_the_source
add_case "check notices red zones" red_zones
run_cases "$@"
