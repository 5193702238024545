// SPDX-License-Identifier: GPL-2.0
/* Runs every TEST() and prints TAP. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test.h"

#define TIME_LIMIT_SECONDS 30

static struct test *tests, **tests_end = &tests;
static char *complaints;
static size_t complaints_size, complaints_seen;

void test_register(struct test *test)
{
	*tests_end = test;
	tests_end = &test->next;
}

static void diagnose(const char *label, const char *text)
{
	while (*text) {
		int length = strcspn(text, "\n");

		printf("# %s |%.*s|\n", label, length, text);
		text += length + !!text[length];
	}
}

void check(bool ok, const char *condition, const char *file, int line)
{
	if (ok)
		return;
	printf("# %s:%d: failed: %s\n", file, line, condition);
	fflush(stdout);
	_exit(EXIT_FAILURE);
}

void check_text(const char *got, const char *want, const char *file, int line)
{
	if (!strcmp(got, want))
		return;
	diagnose("got ", got);
	diagnose("want", want);
	check(false, "equal text", file, line);
}

/* What stderr has got since the last call. */
const char *take_complaints(void)
{
	size_t seen = complaints_seen;

	fflush(stderr);
	complaints_seen = complaints_size;
	return complaints + seen;
}

void check_complaint(const char *part, const char *file, int line)
{
	const char *text = take_complaints();

	if (strstr(text, part) && strchr(text, '\n') == text + strlen(text) - 1)
		return;
	diagnose("got ", text);
	diagnose("want", part);
	check(false, "one such line on stderr", file, line);
}

static bool passes(const struct test *test)
{
	int status;
	pid_t pid;

	fflush(stdout);
	pid = fork();
	if (!pid) {
		alarm(TIME_LIMIT_SECONDS);
		/* The sanitizers write to descriptor 2, so their reports still show. */
		stderr = open_memstream(&complaints, &complaints_size);
		test->run();
		CHECK_TEXT(take_complaints(), "");
		exit(EXIT_SUCCESS);
	}
	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

int main(void)
{
	int planned = 0, number = 0, failures = 0;

	for (const struct test *test = tests; test; test = test->next)
		planned++;
	printf("TAP version 13\n1..%d\n", planned);

	for (const struct test *test = tests; test; test = test->next) {
		bool ok = passes(test);

		printf("%s %d %s\n", ok ? "ok" : "not ok", ++number, test->name);
		failures += !ok;
	}
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
