// SPDX-License-Identifier: GPL-2.0
/* What people type out of habit, and what they get for it. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "cli/rules.h"
#include "printed.h"
#include "test.h"
#include "util/array.h"
#include "util/clock.h"

#define ARGV(...)	((char *[]){ "lockstat", ##__VA_ARGS__, NULL })
#define PARSE(...)	CHECK(!parse(ARGV(__VA_ARGS__)))
#define EMPTY		"\n"	/* a line's last field */
#define SAMPLE		"samples/format-3.data"

static struct options options;

static int parse(char **argv)
{
	int argc = 0;

	while (argv[argc])
		argc++;
	options_free(&options);
	return options_parse(&options, argc, argv);
}

static void copy_sample(const char *name)
{
	size_t size;
	char *data = read_file(SAMPLE, &size);

	write_file(name, data, size);
	free(data);
}

TEST(a_capture_needs_no_option)
{
	enter_scratch();
	copy_sample("saved");
	PARSE("explain", "saved", "-E", "1");
	CHECK_TEXT(options.input, "saved");
	CHECK(!options.command && options.query.max_lines == 1);
	PARSE("-l", "saved");
	CHECK_TEXT(options.input, "saved");
	PARSE("top", "saved");
	CHECK(options.input && !options.target.all);
	PARSE("explain", "-");
	CHECK_TEXT(options.input, "-");

	/* On FAT, every file may be executed. */
	CHECK(!chmod("saved", 0755));
	PARSE("explain", "./saved");
	CHECK(options.input);

	CHECK(!lockstat("explain missing.data"));
	CHECK_COMPLAINT("there is no missing.data");
	CHECK(parse(ARGV("explain", "-a", "saved")));
	CHECK_COMPLAINT("a capture has been recorded already");
	CHECK(parse(ARGV("explain", "saved", "make")));
	CHECK_COMPLAINT("saved is a capture, so drop make");
}

TEST(a_command_still_runs)
{
	enter_scratch();
	copy_sample("saved");
	copy_sample("true");
	write_file("run.data", "#!/bin/sh\n", 10);
	write_file("explian", "#!/bin/sh\n", 10);
	CHECK(!chmod("run.data", 0755) && !chmod("explian", 0755));

	PARSE("explain", "--", "saved");
	CHECK_TEXT(options.command[0], "saved");
	PARSE("explain", "true");
	CHECK_TEXT(options.command[0], "true");
	PARSE("./run.data");
	CHECK_TEXT(options.command[0], "./run.data");
	write_file("app.jar", "PK\3\4", 4);
	CHECK(!chmod("app.jar", 0755));
	PARSE("./app.jar");
	CHECK(options.command);
	PARSE("stat", "/");
	CHECK_TEXT(options.command[0], "stat");
	PARSE("--", "help");
	CHECK_TEXT(options.command[0], "help");
	setenv("PATH", "/nowhere:", 1);
	PARSE("explian");
	CHECK_TEXT(options.command[0], "explian");
}

TEST(a_mistyped_verb_gets_a_suggestion)
{
	static char *const pairs[][2] = {
		{ "explian", "'lockstat explain'" }, { "Explain", "'lockstat explain'" },
		{ "expl", "'lockstat explain'" }, { "wait", "'lockstat waiting'" },
		{ "recrod", "'lockstat record'" }, { "hlep", "'lockstat help'" },
	};

	setenv("PATH", "/nowhere", 1);
	for (size_t i = 0; i < sizeof(pairs) / sizeof(*pairs); i++) {
		CHECK(parse(ARGV(pairs[i][0], "-a")) == STATUS_NOT_FOUND);
		CHECK_COMPLAINT(pairs[i][1]);
	}
	PARSE("unheard-of");
	PARSE("--", "explian");
}

static char *help_of(enum verb verb)
{
	char *help;
	size_t size;
	FILE *out = open_memstream(&help, &size);

	print_help(out, verb);
	fclose(out);
	return help;
}

TEST(help_is_a_verb_too)
{
	PARSE("help");
	CHECK(options.verb == VERB_HELP && options.topic == NR_VERBS);
	PARSE("help", "catch");
	CHECK(options.verb == VERB_HELP && options.topic == VERB_CATCH);
	PARSE("diff", "-h");
	CHECK(options.verb == VERB_HELP && options.topic == VERB_DIFF);
	CHECK(parse(ARGV("help", "catsh")));
	CHECK_COMPLAINT("'lockstat catch'");
}

TEST(each_help_has_examples_and_then_its_own_options)
{
	for (enum verb verb = 0; verb <= NR_VERBS; verb++) {
		char *help = help_of(verb);

		CHECK(!strncmp(help, "Examples:\n  lockstat ", 21));
		for (enum option_id option = 0; option < NR_OPTIONS; option++) {
			char *spaced = formatted(" --%s ", rules[option].name);
			bool is_listed = strstr(strstr(help, "\nusage: "), spaced);
			bool is_shared = !strcmp(rules[option].name, "prometheus") &&
					 (verb == VERB_CATCH || verb == VERB_STATS);

			CHECK(is_listed ==
			      (verb == NR_VERBS || verb_takes(verb, option) || is_shared));
			free(spaced);
		}
		CHECK(!strstr(help, "-o, --output") == (verb != VERB_RECORD));
		for (char *line = strtok(help, "\n"); line; line = strtok(NULL, "\n"))
			CHECK(strlen(line) <= 80);
		free(help);
	}
}

TEST(a_compressed_capture_opens_or_is_called_compressed)
{
	size_t size;
	char *data, *plain;
	gzFile file;

	enter_scratch();
	data = read_file(SAMPLE, &size);
	file = gzopen("a.gz", "w");
	CHECK(gzwrite(file, data, size) && gzclose(file) == Z_OK);
	free(data);
	plain = strdup(lockstat("explain " SAMPLE));
	CHECK_TEXT(lockstat("explain a.gz"), plain);
	free(plain);

	data = read_file("a.gz", &size);
	write_file("a.gz", data, size / 2);
	CHECK(!lockstat("report a.gz"));
	CHECK_COMPLAINT("is compressed, and truncated");
	free(data);

	write_file("a.xz", "\3757zXZ\0\0\4", 8);
	CHECK(!lockstat("explain a.xz"));
	CHECK_COMPLAINT("is compressed with xz; use 'xzcat");
	write_file("a.zst", "\x28\xb5\x2f\xfd", 4);
	CHECK(!lockstat("report a.zst"));
	CHECK_COMPLAINT("is compressed with zstd");
}

static void add_wait(enum row_sort sort, __u64 lock, const char *name, const char *full_name,
		     __u64 length)
{
	const struct lockcon_key2 key = KEY(.lock = lock, .caller = lock, .cgroup = lock);
	struct lock *named = catalog_add_lock(&profile.catalog, &key);

	named->name = strdup(name);
	named->full_name = full_name ? strdup(full_name) : NULL;
	profile_add(&profile, &(struct row){ sort, 0, key, .counts = counts_of_one(length, 1) });
}

static void add_locks(void)
{
	add_wait(ROW_WAITS, 0x10, "inode.i_rwsem", NULL, 1);
	add_wait(ROW_WAITS, 0x20, "mmap_lock", NULL, 2);
	add_wait(ROW_WAITS, 0x30, "kmalloc-2k+0x70", "super_block.s_umount", 4);
	add_wait(ROW_WAITS, 0x40, "rtnl_mutex", NULL, 8);
	catalog_add_frame(&profile.catalog, 0x10, "path_openat", 0);
	catalog_add_cgroup(&profile.catalog, 0x10, "/web");
}

#define SUM_OF(filter) printed("-tqx, -F wait_total " filter)

TEST(a_lock_goes_by_its_field_or_a_pattern)
{
	add_locks();
	CHECK_TEXT(SUM_OF("-L i_rwsem"), "1, 0, " EMPTY);
	CHECK_TEXT(SUM_OF("-L s_umount"), "4, 0, " EMPTY);
	CHECK_TEXT(SUM_OF("-L kmalloc-*k"), "4, 0, " EMPTY);
	CHECK_TEXT(SUM_OF("-L mmap*"), "2, 0, " EMPTY);
	CHECK_TEXT(SUM_OF("-L *_m?tex,i_*"), "9, 0, " EMPTY);
	CHECK_TEXT(SUM_OF("-L [is]*.*"), "5, 0, " EMPTY);
}

TEST(a_filter_that_matches_nothing_says_what_is_near)
{
	add_locks();
	CHECK(strstr(SUM_OF("-L rwsem"), "-L 'rwsem' matches no recorded wait; nearest: inode."));
	CHECK(strstr(SUM_OF("-L &sb->s_umount"), "nearest: super_block.s_umount, "));
	CHECK(strstr(SUM_OF("-L mmap_sem"), "nearest: mmap_lock, "));
	CHECK(strstr(SUM_OF("-L mmap_lock,s_unmount"),
		     "-L 's_unmount' matches no recorded wait; nearest: super_block."));
	CHECK_TEXT(SUM_OF("-S path_opn"),
		   "-S 'path_opn' matches no recorded wait; nearest: path_openat\n");
	CHECK_TEXT(SUM_OF("-G /wbe"), "-G '/wbe' matches no recorded wait; nearest: /web\n");
	CHECK(strstr(printed("-Y mutex"), "no recorded wait passes the filters\n"));
	CHECK(strstr(printed("-L mmap_lock -G /web"), "no recorded wait passes the filters\n"));

	enter_scratch();
	CHECK(strstr(lockstat("report " SAMPLE " -L p9_client_rpc"), "only blocked waits; add"));
}

TEST(minutes_are_spelt_out_for_people)
{
	add_wait(ROW_WAITS, 0x10, "a", NULL, 72 * NS_PER_SECOND);
	CHECK(strstr(printed("-F wait_total,contended"), "\n    1.20 min          1 "));
	CHECK(strstr(printed("-q -F wait_total,contended"), "     1.20 m           1 "));
}

TEST(quiet_has_no_routine_note)
{
	add_wait(ROW_WAITING, 0x10, "brief", NULL, NS_PER_SECOND);
	profile.status.unavailable = BIT(LOCKCON_SOURCE_RCU);
	CHECK_TEXT(printed("-ql"), "");
	CHECK(strstr(printed("-l"), "still waiting: 1 for 1.00 s"));
	CHECK(strstr(printed("-l"), "source unavailable"));

	add_wait(ROW_WAITING, 0x20, "hung", NULL, 2 * NS_PER_SECOND);
	profile.status.losses[LOCKCON_LOSS_DEPOT] = 3;
	CHECK_TEXT(printed("-ql"), "still waiting: 1 for 2.00 s, 20 hung (spinlock)\n"
				   "events lost on the whole machine: depot=3\n");
}

TEST(quiet_has_no_loss_that_changes_no_figure)
{
	profile.status.losses[LOCKCON_LOSS_RECURSION] = 1;
	profile.status.losses[LOCKCON_LOSS_HOLD] = 2;
	CHECK_TEXT(printed("-q"), "");
	CHECK_TEXT(printed("-q --hold"), "events lost on the whole machine: hold=2\n");
	CHECK(strstr(printed("-l"), "events lost on the whole machine: recursion=1 hold=2\n"));
}
