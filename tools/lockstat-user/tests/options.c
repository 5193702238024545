// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <string.h>

#include "cli/rules.h"
#include "test.h"

#define ARGV(...)		((char *[]){ "lockstat", ##__VA_ARGS__, NULL })
#define PARSE(...)		CHECK(!parse(ARGV(__VA_ARGS__)))

static struct options options;

static int parse(char **argv)
{
	int argc = 0;

	while (argv[argc])
		argc++;
	options_free(&options);
	return options_parse(&options, argc, argv);
}

static void refused(char **argv, const char *complaint)
{
	CHECK(parse(argv) == -1);
	CHECK_COMPLAINT(complaint);
}

static const char *fields(void)
{
	static char text[128];
	char *end = text;

	for (size_t i = 0; i < options.layout.columns.nr; i++)
		end = stpcpy(stpcpy(end, i ? " " : ""), options.layout.columns.at[i]->name);
	return text;
}

TEST(defaults_are_those_of_perf)
{
	PARSE("-a");
	CHECK(options.target.all && !options.command && !options.output && !options.rows);
	CHECK(options.query.dimensions == 1 << BY_CALLER && options.query.max_lines == SIZE_MAX);
	CHECK_TEXT(options.query.sort->name, "wait_total");
	CHECK_TEXT(fields(), "contended wait_total wait_max avg_wait");
}

TEST(a_command_keeps_its_own_options)
{
	PARSE("-t", "ls", "-l");
	CHECK(options.query.dimensions == 1 << BY_TASK);
	CHECK_TEXT(options.command[0], "ls");
	CHECK_TEXT(options.command[1], "-l");
}

TEST(the_verb_is_optional_and_may_follow_options)
{
	PARSE("contention", "-a");
	CHECK(options.target.all && !options.command);
	PARSE("-q", "con", "-l", "--", "true");
	CHECK(options.layout.quiet && options.query.dimensions == 1 << BY_LOCK);
	CHECK_TEXT(options.command[0], "true");
	PARSE("--", "con");
	CHECK_TEXT(options.command[0], "con");
	PARSE("con", "con");
	CHECK_TEXT(options.command[0], "con");
}

TEST(values_arrive_from_short_and_long_options)
{
	PARSE("-abE5", "-M", "64", "-x,", "--stack-skip", "3", "--output", "file");
	CHECK(options.query.max_lines == 5 && options.rows == 64);
	CHECK_TEXT(options.layout.separator, ",");
	CHECK_TEXT(options.output, "file");
	PARSE("--pid=7", "--threads", "--field-separator=\\t", "--output=-");
	CHECK(*(__u64 *)utarray_front(options.target.pids) == 7 &&
	      options.query.dimensions == 1 << BY_TASK && !options.output);
	CHECK_TEXT(options.layout.separator, "\t");
}

TEST(fields_are_read_as_people_type_them)
{
	PARSE("-a", "-F", " Wait_Total , CONTENDED,,contended ");
	CHECK_TEXT(fields(), "wait_total contended");
	PARSE("-F", "wait_min,", "wait_total,", "sleep", "1");
	CHECK_TEXT(fields(), "wait_min wait_total");
	CHECK_TEXT(options.command[0], "sleep");
	PARSE("-a", "-F", "wait_total,");
	CHECK_TEXT(fields(), "wait_total");
}

TEST(types_are_read_as_people_type_them)
{
	PARSE("-Y", "RWSEM:w,", "Rwlock", "true");
	CHECK(options.query.filter.types ==
	      (1 << LOCKCON_TYPE_RWSEM_W | 1 << LOCKCON_TYPE_RWLOCK_R |
	       1 << LOCKCON_TYPE_RWLOCK_W));
	CHECK_TEXT(options.command[0], "true");
	refused(ARGV("-a", "-Y", "mutex:R"),
		"'mutex:R'; choose from spinlock, rwlock[:R|:W], mutex,");
	refused(ARGV("-a", "-L", " "), "-L: no lock, function or cgroup is called ''");
	refused(ARGV("-a", "--max-stack", "65"), "from 1 to 64");
}

TEST(the_sort_key_is_always_shown)
{
	PARSE("-a", "-k", "Wait_Min", "-F", "contended");
	CHECK_TEXT(options.query.sort->name, "wait_min");
	CHECK_TEXT(fields(), "contended wait_min");
}

TEST(help_and_version_need_no_target)
{
	PARSE("con", "--help");
	CHECK(options.verb == VERB_HELP);
	PARSE("--version");
	CHECK(options.verb == VERB_VERSION);
}

TEST(conflicts_name_both_options)
{
	refused(ARGV("-a", "-p", "1"), "-a and -p conflict");
}

TEST(bad_values_name_cause_and_remedy)
{
	refused(ARGV(), "nothing to watch; give a command");
	refused(ARGV("-a", "-E", "5x"), "-E takes one whole number from 1 to 2147483647, not '5x'");
	refused(ARGV("-a", "-E", "0"), "not '0'");
	refused(ARGV("-a", "--stack-skip", ""), "not ''");
	refused(ARGV("-a", "-M", "1048577"), "from 1 to 1048576");
	refused(ARGV("-p", "99999999999999999999"), "-p: no pid is called");
	refused(ARGV("-p", "1,-2"), "give numbers, as ps shows them");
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
	refused(ARGV("-a", "-o", "-k", "avg_hold"), "--hold and -o conflict");
	refused(ARGV("-a", "-o", "-F", "p99"), "no field p99");
	refused(ARGV("-a", "--json", "-x,"), "--json and -x conflict");
	refused(ARGV("report", "-a"), "report and -a conflict");
	refused(ARGV("-i", "file", "-C", "1"), "-i and -C conflict");
	refused(ARGV("-i", "file", "sleep"), "-i and the command sleep conflict");
	refused(ARGV("record", "-t", "true"), "record and -t conflict");
	refused(ARGV("stats", "-t", "-L", "x"), "-t and -L conflict");
	refused(ARGV("diff", "one"), "two captures");
}

TEST(holders_are_recorded_only_when_asked_for)
{
	struct lockcon_config config;

	PARSE("-a", "-l", "-t", "-v");
	CHECK(!query_config(&options.query).flags);

	PARSE("-a", "-t", "-o");
	config = query_config(&options.query);
	CHECK(config.flags == LOCKCON_RECORD_HOLDERS && !config.max_stack);
	CHECK(!config.keys && config.holder_keys == LOCKCON_KEY_TASK);
}

TEST(verbs_take_files_as_in_perf)
{
	PARSE("record", "-o", "out", "-a");
	CHECK(options.verb == VERB_RECORD && !strcmp(options.output, "out"));
	PARSE("rec", "true");
	CHECK_TEXT(options.output, "lockstat.data");
	PARSE("record", "-o", "-", "true");
	CHECK(!options.output);
	PARSE("report", "-o", "-k", "wait_max");
	CHECK(!strcmp(options.input, "lockstat.data") && options.query.rows == ROW_BLAME);
	PARSE("-i", "in", "report", "-k", "acquired");
	CHECK(!strcmp(options.input, "in") && options.query.rows == ROW_HOLDS);
	PARSE("diff", "a", "b", "-l");
	CHECK(!strcmp(options.operands[1], "b") && options.query.dimensions == DIMENSION(LOCK));
	PARSE("--", "top");
	CHECK(options.verb == VERB_CONTENTION && !strcmp(options.command[0], "top"));
}

TEST(cpus_and_intervals_are_taken_as_people_type_them)
{
	char *const halves[] = { "0.5", ".5", "0,5", "0.5s", "500ms", "500 ms" };

	PARSE("-C", "0,2-4,", "3");
	CHECK(utarray_len(options.target.cpus) == 4 && !options.command);
	refused(ARGV("-C", "4-2"), "such as 0,2-3");

	for (size_t i = 0; i < sizeof(halves) / sizeof(*halves); i++) {
		PARSE("-a", "-I", halves[i]);
		CHECK(options.interval == 500000000);
	}
	refused(ARGV("-a", "-I", "1,000"), "-I takes seconds");
	refused(ARGV("-a", "-I", "nan"), "-I takes seconds");
}

TEST(catch_watches_the_machine_and_wants_units)
{
	char *const halves[] = { "500ms", "0.5s", "0,5 s", "500 MS", "500000us" };

	PARSE("catch", "make");
	CHECK(options.target.all && options.command && options.over == 100000000);
	PARSE("catch", "-p", "1", "--dir", "d", "--dir-size", "1.5 GiB");
	CHECK(!options.target.all && options.folder_size == 3 << 29);
	for (size_t i = 0; i < sizeof(halves) / sizeof(*halves); i++) {
		PARSE("catch", "--over", halves[i]);
		CHECK(options.over == 500000000);
	}
	refused(ARGV("catch", "--over", "100"), "with its unit");
	refused(ARGV("catch", "--over", "10us"), "1ms to");
	refused(ARGV("catch", "--dir-size", "5M"), "give that too");
	refused(ARGV("catch", "-x,"), "drop -x");
}

TEST(a_cgroup_alone_says_what_to_watch)
{
	char *argv[7] = { strdup("lockstat"), "explain", "-G", "/svc", "-p", "1" };
	struct options parsed;

	CHECK(!options_parse(&parsed, 6, argv) && !parsed.target.all);
	options_free(&parsed);
	argv[4] = "sleep";
	CHECK(!options_parse(&parsed, 6, argv) && parsed.target.all);
	options_free(&parsed);
	free(argv[0]);
}
