// SPDX-License-Identifier: GPL-2.0
/* Runs each test in a process of its own, once for each of its seeds, and prints TAP. */
#include <sys/wait.h>
#include <unistd.h>

#include "test.h"

unsigned int seed;

static bool passes(const struct test *test)
{
	int status;

	fflush(stdout);
	if (!fork()) {
		for (seed = 1; seed <= test->seeds; seed++) {
			srandom(seed);
			test->run();
		}
		exit(0);
	}
	return wait(&status) > 0 && !status;
}

int main(void)
{
	const struct test *suites[] = {
		tracker_tests, table_tests, totals_tests, guard_tests, handle_tests, depot_tests,
		held_tests, mailbox_tests, ring_tests, long_wait_tests, queue_tests, exit_tests,
		NULL
	};
	const struct test **suite, *test;
	unsigned int nr = 0, failed = 0;

	puts("TAP version 13");
	for (suite = suites; *suite; suite++) {
		for (test = *suite; test->name; test++) {
			bool ok = passes(test);

			printf("%s %u %s%s\n", ok ? "ok" : "not ok", ++nr, test->name,
			       IS_ENABLED(CONFIG_PREEMPT_RT) ? " (PREEMPT_RT)" : "");
			failed += !ok;
		}
	}
	printf("1..%u\n", nr);
	return !!failed;
}
