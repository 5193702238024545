// SPDX-License-Identifier: GPL-2.0
/*
 * A capture of release 1 must give the same CSV as it did in release 1.
 *
 * The files in samples/release-1 come from the reader of that release, commit 2e1b7a9,
 * unpacked with "git archive" and built with its own Makefile:
 *
 *  - a.data and b.data were written by write_captures.c, compiled with that reader's
 *    headers and linked with its model/ and files/capture_write.o.
 *  - reports.txt has a line "$ ARGUMENTS" for each case, followed by the standard output
 *    of that release's "lockstat ARGUMENTS", run in samples/release-1.
 *
 * Never write them with a later reader. To add a case, build release 1 again.
 */
#include <string.h>
#include <unistd.h>

#include "printed.h"
#include "test.h"

#define PROMPT		"$ "
#define NR_CASES	51

TEST(captures_of_release_1_give_the_same_csv)
{
	size_t size, nr_cases = 0;
	char *reports, *at;

	enter_scratch();
	CHECK(!symlink("samples/release-1/a.data", "a.data"));
	CHECK(!symlink("samples/release-1/b.data", "b.data"));
	reports = read_file("samples/release-1/reports.txt", &size);

	for (at = reports; *at; nr_cases++) {
		char *rows = strchr(at, '\n') + 1, *next = strstr(rows - 1, "\n" PROMPT);
		char *want = strndup(at, (next ? next + 1 : reports + size) - at), *got;
		const char *csv;

		rows[-1] = '\0';
		csv = lockstat(at + strlen(PROMPT));
		/* With the arguments in both texts, a failure names its case. */
		got = formatted("%s\n%s", at, csv ?: take_complaints());
		CHECK_TEXT(got, want);
		/* The footer goes to standard error, and is no part of the CSV. */
		take_complaints();
		at += strlen(want);
		free(got);
		free(want);
	}
	CHECK(nr_cases == NR_CASES);
	free(reports);
}
