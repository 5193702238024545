// SPDX-License-Identifier: GPL-2.0
/* Each way in which a run can fail to start, in each verb that starts one. */
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "module.h"
#include "printed.h"
#include "test.h"
#include "util/array.h"

static size_t nr_entries(const char *folder)
{
	DIR *entries = opendir(folder);
	size_t nr = 0;

	while (readdir(entries))
		nr++;
	closedir(entries);
	return nr;
}

/* lockstat says @complaint, exits with @status, and leaves no file, descriptor or process. */
static void expect_clean(const char *verb, const char *words, int status, const char *complaint)
{
	char *all = formatted("%s %s", verb, words), *kept;
	size_t files = nr_entries("."), descriptors = nr_entries("/proc/self/fd"), size;
	const char *said;

	if (status_after(all) != status)
		CHECK_TEXT(all, "another status");
	said = take_complaints();
	CHECK(*said && strstr(said, complaint));
	CHECK(nr_entries(".") == files && nr_entries("/proc/self/fd") == descriptors);
	/* The time limit ends the test if a helper lives on. */
	while (wait(NULL) > 0)
		;
	CHECK_TEXT(kept = read_file("old", &size), "yesterday's");
	free(kept);
	free(all);
}

static void prepare(void)
{
	enter_scratch();
	write_file("old", "yesterday's", strlen("yesterday's"));
	/* The stand-in for the module keeps a descriptor from its first use on. */
	CHECK(!status_after("-q --output /dev/null true"));
}

static const char *const verbs[] = {
	"contention --output old", "contention -l -o --user-stacks -I 1 --output new",
	"explain --output old", "explain --json --output new", "record -o old", "record -o new",
	"catch --output old", "catch --dir folder --output new", "top",
};

TEST(a_target_that_does_not_exist_is_refused)
{
	prepare();
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		expect_clean(verbs[i], "-G no-such.service", STATUS_FAILED, "-G");
		expect_clean(verbs[i], "-a -G /,no-such.service", STATUS_FAILED, "-G");
		expect_clean(verbs[i], "-p 1,2000000000", STATUS_FAILED, "no process");
		expect_clean(verbs[i], "--tid 2000000000", STATUS_FAILED, "no thread");
	}
}

TEST(a_start_that_the_module_refuses_leaves_nothing)
{
	static const int errors[] = { EBUSY, ESRCH, ENODEV, ENETDOWN, ENOMEM, ENOTTY, EINVAL };

	prepare();
	for (size_t i = 0; i < ARRAY_SIZE(verbs) * ARRAY_SIZE(errors); i++) {
		module_refuse_start(errors[i % ARRAY_SIZE(errors)]);
		expect_clean(verbs[i / ARRAY_SIZE(errors)], "-a", STATUS_FAILED, "");
	}
}

TEST(a_command_that_cannot_run_leaves_nothing)
{
	prepare();
	for (size_t i = 0; strcmp(verbs[i], "top"); i++) {
		expect_clean(verbs[i], "./no-such-program", STATUS_NOT_FOUND, "cannot run");
		expect_clean(verbs[i], "-- ./old", STATUS_CANNOT_RUN, "cannot run");
	}
}

TEST(an_output_that_cannot_be_written_is_refused)
{
	prepare();
	for (const char *const *verb = NAMES("-a", "explain -a", "record -a", "catch", "waiting",
					     "report samples/format-3.data", "stats samples/stats",
					     "stats samples/stats --prometheus",
					     "diff samples/format-3.data samples/format-3.data");
	     *verb; verb++) {
		expect_clean(*verb, "--output no/such", STATUS_FAILED, "--output");
		expect_clean(*verb, "--output .", STATUS_FAILED, "--output");
	}
	expect_clean("catch --output old", "--dir old", STATUS_FAILED, "--dir");
}

/* Each limit makes another step fail: the device, the output, a helper, the command's pipe. */
TEST(a_start_that_runs_out_of_descriptors_leaves_nothing)
{
	struct rlimit before;

	prepare();
	CHECK(!getrlimit(RLIMIT_NOFILE, &before));
	for (size_t i = 0; strcmp(verbs[i], "top"); i++) {
		char *words = formatted("%s ./no-such-program", verbs[i]);
		size_t files = nr_entries("."), descriptors = nr_entries("/proc/self/fd");
		int status = STATUS_FAILED, lowest = dup(0);

		close(lowest);
		for (rlim_t limit = lowest; status == STATUS_FAILED; limit++) {
			const struct rlimit few = { limit, before.rlim_max };

			CHECK(!setrlimit(RLIMIT_NOFILE, &few));
			status = status_after(words);
			CHECK(!setrlimit(RLIMIT_NOFILE, &before) && *take_complaints());
			CHECK(nr_entries(".") == files);
			CHECK(nr_entries("/proc/self/fd") == descriptors);
		}
		CHECK(status == STATUS_NOT_FOUND);
		free(words);
	}
}
