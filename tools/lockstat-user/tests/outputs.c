// SPDX-License-Identifier: GPL-2.0
/* An output path is written as a shell would write it. */
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files/output.h"
#include "printed.h"
#include "test.h"
#include "util/array.h"

#define for_each_mode(mode) for (enum output_mode mode = 0; mode <= OUTPUT_CAPTURE; mode++)

static void write_to(const char *path, enum output_mode mode)
{
	struct output output;

	CHECK(!output_open(&output, path, mode));
	output_begin(&output);
	fputs("new", output.file);
	CHECK(!output_commit(&output));
}

static void expect_contents(const char *path, const char *want)
{
	size_t size;
	char *got = read_file(path, &size);

	CHECK_TEXT(got, want);
	CHECK(size == strlen(want));
	free(got);
}

static struct stat status_of(const char *path)
{
	struct stat status = {};

	lstat(path, &status);
	return status;
}

TEST(a_symlink_stays_and_its_target_is_written)
{
	enter_scratch();
	CHECK(!mkdir("a", 0700) && !symlink("a/second", "first") && !symlink("file", "a/second"));
	for_each_mode(mode) {
		struct output output;

		unlink("a/file");
		unlink("a/file.old");
		CHECK(!output_open(&output, "first", mode));
		output_abandon(&output);
		CHECK(!status_of("a/file").st_mode);
		write_to("first", mode);
		expect_contents("a/file", "new");
		CHECK(!status_of("a/file.old").st_mode);

		write_file("a/file", "something older", 15);
		write_to("first", mode);
		expect_contents("a/file", "new");
		CHECK(S_ISLNK(status_of("first").st_mode));
		CHECK(S_ISLNK(status_of("a/second").st_mode));
	}
	expect_contents("a/file.old", "something older");
}

/* The symlink is like udev's /dev/stdout. */
TEST(a_descriptor_is_written_where_it_stands)
{
	enter_scratch();
	CHECK(!symlink("/proc/self/fd/9", "stdout"));
	for_each_mode(mode) {
		CHECK(dup2(open("log", O_WRONLY | O_CREAT | O_TRUNC, 0600), 9) == 9);
		CHECK(write(9, "old ", 4) == 4);
		write_to("stdout", mode);
		CHECK(write(9, " later", 6) == 6);
		expect_contents("log", "old new later");
		CHECK(S_ISLNK(status_of("stdout").st_mode));
	}
}

TEST(a_fifo_is_written_into)
{
	char got[8] = "";
	int fd;

	enter_scratch();
	CHECK(!mkfifo("fifo", 0600) && !symlink("fifo", "link"));
	fd = open("fifo", O_RDONLY | O_NONBLOCK);
	for_each_mode(mode) {
		write_to("fifo", mode);
		write_to("link", mode);
		CHECK(read(fd, got, sizeof(got)) == 6 && S_ISFIFO(status_of("fifo").st_mode));
	}
}

TEST(a_regular_file_is_replaced_at_once_and_keeps_its_mode)
{
	struct output output;

	enter_scratch();
	write_file("metrics", "old", 3);
	CHECK(!chmod("metrics", 0640) && !symlink("metrics", "link"));
	CHECK(!output_open(&output, "link", OUTPUT_WHOLE));
	output_begin(&output);
	CHECK(fputs("new", output.file) >= 0 && !fflush(output.file));
	expect_contents("metrics", "old");
	CHECK(!output_commit(&output));
	expect_contents("metrics", "new");
	CHECK((status_of("metrics").st_mode & 0777) == 0640);
}

TEST(a_run_whose_disk_is_full_at_the_end_is_not_lost)
{
	const char *said;
	glob_t saved;
	char *words;

	enter_scratch();
	setenv("TMPDIR", ".", 1);
	CHECK(status_after("record -o /dev/full true") == STATUS_FAILED);
	CHECK(!glob("./lockstat-*.data", 0, NULL, &saved) && saved.gl_pathc == 1);
	said = take_complaints();
	CHECK(strstr(said, "No space left") && strstr(said, saved.gl_pathv[0]));
	words = formatted("report %s", saved.gl_pathv[0]);
	CHECK(lockstat(words));
	free(words);
	globfree(&saved);

	CHECK(status_after("--output /dev/full true") == STATUS_FAILED);
	CHECK(strstr(take_complaints(), "waits for locks: 0"));
}
