// SPDX-License-Identifier: GPL-2.0
/* Saved copies of the stats file. */
#include "printed.h"
#include "test.h"

#define HEAD	"version 1\ntimestamp 9000\nsince 1000\nenabled 1\nsource rcu on\n"
#define ROWS	"type mutex - 5 1 2500000000 10 900 40\n"				\
		"lock 1 mutex - pipe_read+0x5 - 2 0 1000 100 900 40\n"			\
		"lock 2 mutex - pipe_read+0x9 - 1 0 500 500 500 0\n"			\
		"lock 3 rwsem:R a\"b - - 1 1 20 20 20 0 newer\n"			\
		"lock retired - - - - 1 0 10 10 10 0\n"					\
		"lock overflow - - - - 0 0 0 - - 0\n"					\
		"task 7 42 \\075a\\040b - 4 0 1500 10 900 40\n"				\
		"task hardirq - - - 1 0 30 30 30 0\n"					\
		"newer tag\n"
#define TAIL	"loss hook 0\nloss hold 0\n"
#define BY_LOCK	"3, 1500, 0, lock@pipe_read, mutex\n1, 20, 0, a\\042b, rwsem\n"		\
		"1, 10, 0, [retired],\040\n"

static const char *stats_of(const char *text, const char *options)
{
	static char words[64];

	write_file("saved", text, strlen(text));
	snprintf(words, sizeof(words), "stats saved %s", options);
	return lockstat(words);
}

TEST(stats_are_shown_by_lock_or_by_task)
{
	enter_scratch();
	CHECK_TEXT(stats_of(HEAD ROWS TAIL, "-qx, -F contended"), BY_LOCK);
	CHECK_TEXT(stats_of(HEAD ROWS TAIL, "-tqx, -F contended"),
		   "4, 1500, 42, \\075a b\n1, 30, 0, [hardirq]\n");
}

TEST(a_copy_as_people_save_it_reads_the_same)
{
	char saved[2048] = "\xef\xbb\xbf\r\n# cat stats\r\n  ", *end = saved + strlen(saved);

	enter_scratch();
	for (const char *at = HEAD ROWS TAIL; at[1]; at++) {
		if (*at == '\n')
			end = stpcpy(end, " \r\n\r\n\t");
		else
			*end++ = *at;
	}
	CHECK_TEXT(stats_of(saved, "-qx, -F contended"), BY_LOCK);
}

static void refused(const char *text, const char *complaint)
{
	CHECK(!stats_of(text, ""));
	CHECK_COMPLAINT(complaint);
}

TEST(a_bad_copy_says_what_is_wrong)
{
	enter_scratch();
	refused("\n# nothing\n", "is empty");
	refused(HEAD ROWS, "is truncated");
	refused(HEAD "lock 1 mutex - - - 2 0", "truncated in line 6");
	refused(HEAD "lock 1 mutex - - - 2 0 1,000 1 1 1\n" TAIL, "damaged number in line 6");
	refused(HEAD "task 1 1 a - 99999999999999999999 0 1 1 1 1\n" TAIL, "damaged number");
	refused(HEAD TAIL HEAD TAIL, "second copy from line 8");
	refused("version 2\n", "newer format, 2");
	refused("lock_stat version 0.4\n", "is not lockcon's stats");
	refused("LOCKSTAT\1", "is a capture");
	CHECK(!stats_of(HEAD ROWS TAIL, "-F acquired"));
	CHECK_COMPLAINT("set the parameter acquires");
}

TEST(metrics_are_in_seconds_and_have_bounded_labels)
{
	const char *text;

	enter_scratch();
	text = stats_of(HEAD ROWS TAIL, "--prometheus");
	CHECK_COMPLAINT("counters by lock can fall");
	CHECK(strstr(text, "\nlockcon_wait_seconds_total{type=\"mutex\"} 2.500000000\n"));
	CHECK(strstr(text, "\nlockcon_lock_waits_total{lock=\"a\\\\042b\",type=\"rwsem\"} 1\n"));
	CHECK(!strstr(text, "acquires") && !strstr(text, "retired"));
	text = stats_of(HEAD ROWS TAIL, "--prometheus -E1");
	CHECK_COMPLAINT("counters by lock can fall");
	CHECK(strstr(text, "lock@pipe_read") && !strstr(text, "042b"));
}

#define PIPE_WAITS	"\nlockcon_lock_waits_total{lock=\"lock@pipe_read\",type=\"mutex\"} "
#define NAMES		"lock_name mutex lock@pipe_read - 3 0 1500 100 900 40\n"		\
			"lock_name rwsem:R mmap_lock - 4 0 40 10 10 0\n"			\
			"lock_name rwsem:W mmap_lock - 5 0 50 10 10 0\n"			\
			"lock_name spinlock - - 6 0 60 10 10 60\n"				\
			"lock_name overflow - - 7 0 7000 1000 1000 0\n"				\
			"grace_name rcu synchronize_rcu - 8 0 80 10 10 0\n"

TEST(a_counter_by_lock_outlives_the_rows_of_its_locks)
{
	const char *text;

	enter_scratch();
	CHECK(strstr(stats_of(HEAD ROWS NAMES TAIL, "--prometheus"), PIPE_WAITS "3\n"));
	text = stats_of(HEAD "lock 2 mutex - pipe_read+0x9 - 1 0 500 500 500 0\n"
			"lock retired - - - - 3 0 1010 10 900 40\n"
			"waiting mutex 7 - 2000000000\n" NAMES TAIL, "--prometheus");
	CHECK(strstr(text, PIPE_WAITS "3\n"));
	CHECK(strstr(text, "_lock_waits_total{lock=\"mmap_lock\",type=\"rwsem\"} 9\n"));
	CHECK(strstr(text, "_lock_waits_total{lock=\"[unknown]\",type=\"spinlock\"} 6\n"));
	CHECK(strstr(text, "_lock_waits_total{lock=\"synchronize_rcu\",type=\"rcu\"} 8\n"));
	CHECK(strstr(text, "\nlockcon_longest_waiting_seconds 2.000000000\n"));
	CHECK(!strstr(text, "overflow"));
	CHECK_TEXT(stats_of(HEAD ROWS NAMES TAIL, "-qx, -F contended"), BY_LOCK);
}

TEST(the_stats_of_release_1_still_give_metrics)
{
	enter_scratch();
	CHECK(strstr(lockstat("stats samples/stats --prometheus"),
		     "_lock_waits_total{lock=\"lock@req_done\",type=\"spinlock\"} 39\n"));
}

#define LONG_LOCKS	"long_type spinlock 0 0 0 0 0\n"					\
			"long_type mutex 50 40 30 20 10\n"					\
			"long_type rwsem:W 5 4 3 0 0 newer\n"					\
			"long_type newer 9 9 9 9 9\n"
#define LONG_WAITS	LONG_LOCKS "long_type rcu 7 6 0 0 0\nlong_type srcu - - - - -\n"
#define LONG_METRIC	"\nlockcon_long_waits_total{class="

static const char long_table[] =
	"whole machine, waits over:      1 ms     10 ms    100 ms       1 s      10 s\n"
	"  for locks                       55        44        33        20        10\n"
	"  for grace periods                7         6         0         0         0\n";

TEST(long_waits_are_shown_for_the_whole_machine)
{
	enter_scratch();
	CHECK(strstr(stats_of(HEAD ROWS LONG_WAITS TAIL, "-Y spinlock"), long_table));
	CHECK_TEXT(json_at("stats saved --json", "/run/long_waits/1/over"), "10000000");
	CHECK_TEXT(json_at("stats saved --json", "/run/long_waits/1/locks"), "44");
	CHECK_TEXT(json_at("stats saved --json", "/run/long_waits/1/grace"), "6");
	CHECK_TEXT(json_at("stats saved --json", "/run/long_waits/1/types/rwsem:W"), "4");
	CHECK_TEXT(json_at("stats saved --json", "/run/long_waits/4/over"), "10000000000");
	CHECK_TEXT(lockstat("stats saved -qx, -F contended"), BY_LOCK);
	refused(HEAD "long_type mutex 1 1 1 1\n" TAIL, "truncated in line 6");
	refused(HEAD "long_type mutex 1 1 1 1 x\n" TAIL, "damaged number in line 6");
}

TEST(long_waits_are_counters_by_class_type_and_threshold)
{
	const char *text;

	enter_scratch();
	text = stats_of(HEAD NAMES LONG_WAITS TAIL, "--prometheus");
	CHECK(strstr(text, "\n# TYPE lockcon_long_waits_total counter\n"));
	CHECK(strstr(text, LONG_METRIC "\"lock\",type=\"mutex\",over_seconds=\"0.001\"} 50\n"));
	CHECK(strstr(text, LONG_METRIC "\"lock\",type=\"mutex\",over_seconds=\"10\"} 10\n"));
	CHECK(strstr(text, LONG_METRIC "\"lock\",type=\"spinlock\",over_seconds=\"1\"} 0\n"));
	CHECK(strstr(text, LONG_METRIC "\"grace\",type=\"rcu\",over_seconds=\"0.01\"} 6\n"));
	CHECK(!strstr(text, "\"srcu\",over_seconds"));
}

TEST(long_waits_that_were_not_measured_are_not_zero)
{
	enter_scratch();
	CHECK(!strstr(stats_of(HEAD LONG_LOCKS "long_type rcu - - - - -\n" TAIL, ""), "for grace"));
	CHECK(strstr(lockstat("stats saved --json"), "\"locks\":55,\"grace\":null"));
	/* The sample is of release 1. */
	CHECK(!strstr(lockstat("stats samples/stats"), "waits over"));
	take_complaints();
	CHECK(strstr(lockstat("stats samples/stats --json"), "\"long_waits\":null"));
	take_complaints();
	CHECK(!strstr(lockstat("stats samples/stats --prometheus"), "long_waits"));
}

TEST(stopped_counters_come_with_the_right_remedy)
{
	enter_scratch();
	CHECK(strstr(stats_of("version 1\nenabled 0\nhalted 0\n" TAIL, ""), "enable to 1"));
	CHECK(strstr(stats_of("version 1\nenabled 0\nhalted 1\n" TAIL, ""), "load it again"));
}

TEST(a_figure_that_is_not_measured_is_never_0)
{
	static const char file[] = HEAD "type spinlock - - - - - - -\ntype rcu - - - - - - -\n"
				   "type srcu - - - - - - -\ntype rwsem:W 0 0 0 0 - - 0\n"
				   ROWS TAIL;

	enter_scratch();
	CHECK(!strstr(stats_of(file, "--prometheus"), "spinlock"));
	CHECK(strstr(stats_of(file, "--prometheus"), "lockcon_waits_total{type=\"rwsem:W\"} 0\n"));
	CHECK(strstr(stats_of(file, ""), "waits for spinlocks are not counted"));
	CHECK(strstr(stats_of(file, "--json"), "\"grace\":{\"contended\":null,"));
	/* Only rwsem:W has its acquisitions counted. */
	CHECK_TEXT(stats_of(file, "-qx, -F acquired -E 1"), ", 1500, 0, lock@pipe_read, mutex\n");
	CHECK(strstr(stats_of(file, "-q -F acquired -E 1"), "         -  "));
	take_complaints();
}
