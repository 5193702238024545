// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <string.h>

#include "cli/options.h"
#include "test.h"

#define ARGV(...)		((char *[]){ "lockstat", ##__VA_ARGS__, NULL })
#define PARSE(options, ...)	CHECK(!parse(options, ARGV(__VA_ARGS__)))

static int parse(struct options *options, char **argv)
{
	int argc = 0;

	while (argv[argc])
		argc++;
	return options_parse(options, argc, argv);
}

static void refused(char **argv, const char *complaint)
{
	struct options options;

	CHECK(parse(&options, argv) == -1);
	CHECK_COMPLAINT(complaint);
}

static const char *fields(const struct options *options)
{
	static char text[128];
	char *end = text;

	for (size_t i = 0; i < options->layout.columns.nr; i++)
		end = stpcpy(stpcpy(end, i ? " " : ""), options->layout.columns.at[i]->name);
	return text;
}

TEST(defaults_are_those_of_perf)
{
	struct options options;

	PARSE(&options, "-a");
	CHECK(options.all && !options.command && !options.output && !options.rows);
	CHECK(options.query.dimensions == 1 << BY_CALLER && options.query.max_lines == SIZE_MAX);
	CHECK_TEXT(options.query.sort->name, "wait_total");
	CHECK_TEXT(fields(&options), "contended wait_total wait_max avg_wait");
}

TEST(a_command_keeps_its_own_options)
{
	struct options options;

	PARSE(&options, "-t", "ls", "-l");
	CHECK(options.query.dimensions == 1 << BY_TASK);
	CHECK_TEXT(options.command[0], "ls");
	CHECK_TEXT(options.command[1], "-l");
}

TEST(the_verb_is_optional_and_may_follow_options)
{
	struct options options;

	PARSE(&options, "contention", "-a");
	CHECK(options.all && !options.command);
	PARSE(&options, "-q", "con", "-l", "--", "true");
	CHECK(options.layout.quiet && options.query.dimensions == 1 << BY_LOCK);
	CHECK_TEXT(options.command[0], "true");
	PARSE(&options, "--", "con");
	CHECK_TEXT(options.command[0], "con");
	PARSE(&options, "con", "con");
	CHECK_TEXT(options.command[0], "con");
}

TEST(values_arrive_from_short_and_long_options)
{
	struct options options;

	PARSE(&options, "-abE5", "-M", "64", "-x,", "--stack-skip", "3", "--output", "file");
	CHECK(options.query.max_lines == 5 && options.rows == 64);
	CHECK_TEXT(options.layout.separator, ",");
	CHECK_TEXT(options.output, "file");
	PARSE(&options, "--pid=7", "--threads", "--field-separator=\\t", "--output=-");
	CHECK(options.pid == 7 && options.query.dimensions == 1 << BY_TASK && !options.output);
	CHECK_TEXT(options.layout.separator, "\t");
}

TEST(fields_are_read_as_people_type_them)
{
	struct options options;

	PARSE(&options, "-a", "-F", " Wait_Total , CONTENDED,,contended ");
	CHECK_TEXT(fields(&options), "wait_total contended");
	PARSE(&options, "-F", "wait_min,", "wait_total,", "sleep", "1");
	CHECK_TEXT(fields(&options), "wait_min wait_total");
	CHECK_TEXT(options.command[0], "sleep");
	PARSE(&options, "-a", "-F", "wait_total,");
	CHECK_TEXT(fields(&options), "wait_total");
}

TEST(types_are_read_as_people_type_them)
{
	struct options options;

	PARSE(&options, "-Y", "RWSEM:w,", "Rwlock", "true");
	CHECK(options.query.filter.types ==
	      (1 << LOCKCON_TYPE_RWSEM_W | 1 << LOCKCON_TYPE_RWLOCK_R |
	       1 << LOCKCON_TYPE_RWLOCK_W));
	CHECK_TEXT(options.command[0], "true");
	refused(ARGV("-a", "-Y", "mutex:R"),
		"'mutex:R'; choose from spinlock, rwlock[:R|:W], mutex,");
	refused(ARGV("-a", "-L", " "), "-L: no lock or function is called ''");
	refused(ARGV("-a", "--max-stack", "65"), "from 1 to 64");
}

TEST(the_sort_key_is_always_shown)
{
	struct options options;

	PARSE(&options, "-a", "-k", "Wait_Min", "-F", "contended");
	CHECK_TEXT(options.query.sort->name, "wait_min");
	CHECK_TEXT(fields(&options), "contended wait_min");
}

TEST(help_and_version_need_no_target)
{
	struct options options;

	PARSE(&options, "con", "--help");
	CHECK(options.action == ACTION_HELP);
	PARSE(&options, "--version");
	CHECK(options.action == ACTION_VERSION);
}

TEST(conflicts_name_both_options)
{
	refused(ARGV("-a", "-p", "1"), "-a and -p conflict");
}

TEST(bad_values_name_cause_and_remedy)
{
	refused(ARGV(), "give a command, -a or -p PID");
	refused(ARGV("-a", "-E", "5x"), "-E takes one whole number from 1 to 2147483647, not '5x'");
	refused(ARGV("-a", "-E", "0"), "not '0'");
	refused(ARGV("-a", "--stack-skip", ""), "not ''");
	refused(ARGV("-a", "-M", "1048577"), "from 1 to 1048576");
	refused(ARGV("-p", "99999999999999999999"), "-p takes one whole number");
	refused(ARGV("-p", "1,2"), "-p watches one process");
	refused(ARGV("-p1", "-p2"), "-p watches one process");
	refused(ARGV("-a", "-F", "wait"), "'wait'; choose from contended, wait_total,");
	refused(ARGV("-a", "-F", ""), "-F: no field is called ''");
	refused(ARGV("-a", "-k", "wait_max,", "contended"), "choose wait_max or contended");
	refused(ARGV("-a", "-x", ":"), "such as ','");
	refused(ARGV("-a", "-x", ""), "such as ','");
	refused(ARGV("-a", "-k"), "-k needs a value");
	refused(ARGV("-aZq"), "unknown option -Z");
	refused(ARGV("-a", "--frob"), "unknown option --frob");
}

TEST(views_that_conflict_are_both_named)
{
	refused(ARGV("-a", "--hold", "-o"), "--hold and -o conflict");
	refused(ARGV("-a", "-v", "--hold"), "--hold and -v conflict");
	refused(ARGV("-a", "--worst", "-k", "failed"), "--worst and -k conflict");
	refused(ARGV("waiting", "--pairs"), "waiting and --pairs conflict");
	refused(ARGV("waiting", "sleep", "1"), "drop sleep");
	refused(ARGV("-a", "-F", "throttled"), "no field throttled; it comes with -o");
	refused(ARGV("-a", "-k", "avg_hold"), "it comes with --hold");
}

TEST(holders_are_recorded_only_when_asked_for)
{
	struct lockcon_config config;
	struct options options;

	PARSE(&options, "-a", "-l", "-t", "-v");
	CHECK(!query_config(&options.query).flags);

	PARSE(&options, "-a", "-t", "-o");
	config = query_config(&options.query);
	CHECK(config.flags == LOCKCON_RECORD_HOLDERS && !config.max_stack);
	CHECK(!config.keys && config.holder_keys == LOCKCON_KEY_TASK);
}
