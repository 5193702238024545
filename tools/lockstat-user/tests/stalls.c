// SPDX-License-Identifier: GPL-2.0
/*
 * Real captures of format 4, from the selftests. Each stall's program sets up its root. The
 * text beside a capture is its whole report, and changes when the analysis or the wording does.
 */
#include <unistd.h>

#include "printed.h"
#include "test.h"

static void check_stall(const char *name, const char *root)
{
	char *command = formatted("explain -v -i samples/stalls/%s.data.gz", name);
	char *path = formatted("samples/stalls/%s.txt", name), *expected;
	const char *report;
	size_t size;

	enter_scratch();
	expected = read_file(path, &size);
	report = lockstat(command);
	CHECK(report && strstr(report, root) && strstr(report, root) < strstr(report, "\n\n"));
	CHECK_TEXT(report, expected);
	free(expected);
	free(path);
	free(command);
}

#define STALL(test, name, root)	TEST(test) { check_stall(name, root); }

STALL(a_long_mremap, "big_remap", "indexer (pid 1152) was running")
STALL(a_busy_journal, "busy_journal", "I/O on dm-0")
STALL(a_descriptor_table_doubles, "descriptor_table", "an RCU grace period")
STALL(a_freeze, "frozen_filesystem", "freezer (pid 684) exited")
STALL(a_freeze_before_the_load, "frozen_filesystem-already", "taker is unknown")
STALL(a_holder_that_faults, "reclaiming_holder", "grower (pid 934) was running")
STALL(retries_of_rtnl, "rtnl_retries", "an RCU grace period")
STALL(a_slow_reader, "slow_reader", "I/O on dm-0")
STALL(a_stable_page, "stable_page", "I/O on dm-0")
STALL(a_starved_worker, "starved_worker", "hog (pid 997) kept kworker/1:1")
STALL(a_mutex_behind_a_pipe, "log_pipe", "I/O on dm-0 (lockcon")
STALL(the_dirty_limit, "bulk_copy", "vm.dirty_bytes of 4 MiB")
STALL(thrashing, "evicted_text", "memory.max of 13 MiB, of which leaker")
STALL(an_io_quota, "io_quota", "io.max of riops=5")
STALL(a_mislaid_request, "mislaid_request", "bucketd (pid 595) was asleep")
STALL(a_file_lock, "file_lock-flock", "proxy (pid 247) was running")
STALL(a_slow_wal, "slow_wal", "I/O on dm-0 (lockcon")
STALL(a_healthy_database, "healthy_postgres", "No stall")

TEST(diff_shows_which_root_has_grown)
{
	enter_scratch();
	CHECK(!chdir("samples/stalls"));
	CHECK(strstr(lockstat("diff healthy_postgres.data.gz slow_wal.data.gz"),
		     "root\n    47.99 ms     33.95 s    I/O on dm-0"));
}
