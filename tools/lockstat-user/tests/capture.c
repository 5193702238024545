// SPDX-License-Identifier: GPL-2.0
/* Captures, and the reports that only they can give. */
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/worst.h"
#include "files/capture.h"
#include "files/output.h"
#include "printed.h"
#include "test.h"

#define SECOND	1000000000ULL
#define MUTEX	LOCKCON_TYPE_MUTEX
#define HOSTILE	"=a,\"b\"\n\033\377;<"
#define ESCAPED	"\\075a,\\042b\\042\\012\\033\\377;<"

static void save(const char *name)
{
	struct output output;

	CHECK(!output_open(&output, name, OUTPUT_CAPTURE));
	CHECK(!capture_write(output.file, &profile, MAX_CAPTURE));
	CHECK(!output_commit(&output));
}

/* Addresses move by @shift, as they do at a reboot. */
static void begin(__u64 shift, __u64 duration)
{
	profile_free(&profile);
	profile = (struct profile){
		.about = { 1000 * SECOND, .flags = LOCKCON_RECORD_HOLDERS, .worst = 10,
			   .nr_cpus = 2, .kernel = "6.12" },
		.status.duration = duration,
	};
	catalog_add_frame(&profile.catalog, shift + 1, "reader", 0x10 + shift);
	catalog_add_frame(&profile.catalog, shift + 2, "writer", 0x20);
	catalog_add_frame(&profile.catalog, shift + 3, "syscall", 0x30);
	for (__u32 id = 1; id <= 2; id++)
		catalog_add_stack(&profile.catalog,
				  &(struct lockcon_stack){ id, 2, { shift + id, shift + 3 } });
	catalog_add_cgroup(&profile.catalog, 1, "/web/front");
	catalog_add_cgroup(&profile.catalog, 2, "/website");
	catalog_add_lock(&profile.catalog, &KEY(.lock = shift + 0xa0, .type = MUTEX))->name =
		strdup("big_lock");
}

static struct lockcon_key2 party(__u64 shift, __u32 id)
{
	struct lockcon_key2 key = KEY(.lock = shift + 0xa0, .caller = shift + id, .cgroup = id,
				     .pid = shift + id, .type = MUTEX, .stack = id);

	snprintf(key.comm, sizeof(key.comm), "%s", id == 1 ? "cat" : HOSTILE);
	return key;
}

/* Party @id waits for the other. */
static void add(__u64 shift, __u32 id, __u64 length)
{
	struct row row = { ROW_WAITS, 0, party(shift, id), .counts = counts_of_one(length, 1) };

	row.key.length = length_class(length);
	profile_add(&profile, &row);

	row = (struct row){ ROW_BLAME, ROW_HAS_HOLDER, party(shift, id),
			    .holder = party(shift, 3 - id),
			    .counts = row.counts, .states[STATE_THROTTLED] = length };
	profile_add(&profile, &row);
}

static void add_sample(void)
{
	enter_scratch();
	begin(0, 2 * SECOND);
	add(0, 1, SECOND);
	add(0, 1, 2 * SECOND);
	add(0, 2, SECOND);
	profile_add(&profile, &(struct row){
		ROW_WORST, ROW_HAS_HOLDER, party(0, 1), { party(0, 2) }, 1001 * SECOND,
		counts_of_one(2 * SECOND, 1), .states[STATE_THROTTLED] = 2 * SECOND
	});
	save("a");
}

TEST(a_capture_gives_every_report_that_its_profile_gave)
{
	static const char *const views[] = {
		"-x, -v", "-x, -lt", "-x, -ov", "-x, --pairs -l", "-x, --worst", "--json -c",
		"-q --histogram", "--folded", "-x, --lock-cgroup -G web",
	};

	add_sample();
	for (size_t i = 0; i < sizeof(views) / sizeof(*views); i++) {
		char *words = formatted("report a %s", views[i]);

		CHECK(strlen(printed(views[i])) > 50);
		CHECK_TEXT(lockstat(words), printed(views[i]));
		free(words);
	}
}

TEST(a_cgroup_takes_in_those_below_it_and_no_namesake)
{
	static const char *const spellings[] = {
		"web", "/web/", "/sys/fs/cgroup/web", "web/front",
	};

	add_sample();
	for (size_t i = 0; i < sizeof(spellings) / sizeof(*spellings); i++) {
		char *words = formatted("-qx, -F wait_total --lock-cgroup -G %s", spellings[i]);

		CHECK_TEXT(printed(words), "3000000000, /web/front\n");
		free(words);
	}
}

TEST(an_old_capture_is_kept_and_a_failed_run_touches_nothing)
{
	struct output output;
	struct stat status;

	add_sample();
	add(0, 2, SECOND);
	save("a");
	CHECK(!stat("a", &status) && (status.st_mode & 0777) == 0600);
	CHECK(!output_open(&output, "a", OUTPUT_CAPTURE));
	fputs("half", output.file);
	output_abandon(&output);
	CHECK_TEXT(lockstat("report a -lqx, -F contended"), "4, 5000000000, a0, big_lock, mutex\n");
	CHECK_TEXT(lockstat("report a.old -lqx, -F contended"),
		   "3, 4000000000, a0, big_lock, mutex\n");
}

static void refused(const void *data, size_t size, const char *complaint)
{
	write_file("bad", data, size);
	CHECK(!lockstat("report bad"));
	CHECK_COMPLAINT(complaint);
}

TEST(no_part_of_a_capture_passes_for_the_whole)
{
	size_t size;
	char *whole;

	add_sample();
	whole = read_file("a", &size);
	refused(whole, 0, "is empty");
	for (size_t part = 1; part < size; part++)
		refused(whole, part, "is truncated");
	refused(whole, size + 1, "is damaged");
	for (size_t i = 12; i < size; i++) {
		whole[i] ^= 0x10;
		refused(whole, size, "copy or record it again");
		whole[i] ^= 0x10;
	}
	whole[8] = 5;
	refused(whole, size, "newer format, 5; upgrade");
	free(whole);
}

TEST(names_give_way_to_the_limit_of_a_capture_and_rows_do_not)
{
	size_t whole, size;
	FILE *file;

	add_sample();
	free(read_file("a", &whole));
	for (size_t limit = whole; limit > whole - 100; limit--) {
		file = fopen("b", "w");
		CHECK(!capture_write(file, &profile, limit) == (limit == whole) && !fclose(file));
		free(read_file("b", &size));
		CHECK(size <= limit);
		CHECK(strstr(lockstat("report b -lqx, -F contended"), "3, 4000000000, a0, "));
	}
}

TEST(intervals_do_not_make_overflow_rows_for_ever)
{
	begin(0, SECOND);
	profile.max_rows = 10;
	for (profile.stamp = 1; profile.stamp <= 1000; profile.stamp++)
		add(0, 1, 7);
	CHECK(HASH_COUNT(profile.entries) == 22);
	CHECK(strstr(printed("-qx, -F contended"), "995, 6965, mutex, [overflow]\n5, 35, "));
}

/* Each wait is for a lock of its own, as when files come and go. */
TEST(worst_waits_are_limited_and_the_longest_are_kept)
{
	const __u64 nr = 2 * MAX_WORST_ROWS + 1;
	struct worst worst = { 10, LOCKCON_KEY_LOCK };
	__u64 kept = 0;

	enter_scratch();
	begin(0, SECOND);
	for (__u64 i = 0; i < nr; i++) {
		__u64 length = 1 + i * 7919 % nr;

		worst_offer(&worst, &(struct row){
			ROW_WORST, .key = { .lock = length, .type = MUTEX }, .began = 1 + i,
			.counts = counts_of_one(length, 1),
		});
	}
	worst_move(&worst, &profile);
	CHECK(HASH_COUNT(profile.entries) <= MAX_WORST_ROWS);
	for_each_in_hash(entry, profile.entries)
		kept += entry->row.counts.wait_total >= profile.about.worst_floor;
	CHECK(kept == nr + 1 - profile.about.worst_floor && kept >= MAX_WORST_ROWS / 2);

	save("a");
	CHECK(!strstr(lockstat("report a --worst"), "too many"));
	CHECK(strstr(lockstat("report a --worst -L big_lock"), "too many worst waits to keep"));
}

TEST(other_files_are_told_apart)
{
	enter_scratch();
	refused("PERFILE2\x68\0\0\0", 12, "is perf's");
	refused("version 1\n", 10, "use 'lockstat stats");
	refused("\x1f\x8b\x08", 3, "is compressed");
	refused("hello", 5, "is not a capture");
	CHECK(!truncate("bad", MAX_CAPTURE + 1) && !lockstat("report bad"));
	CHECK_COMPLAINT("over the limit of 1024 MiB");
	CHECK(!lockstat("report ."));
	CHECK_COMPLAINT("has no history");
	CHECK(!lockstat("report"));
	CHECK_COMPLAINT("there is no lockstat.data; make a capture");
}

TEST(what_was_not_recorded_is_an_error)
{
	add_sample();
	CHECK(!lockstat("report a -k acquired"));
	CHECK_COMPLAINT("record with --hold");
	CHECK(!lockstat("report a -I 1"));
	CHECK_COMPLAINT("record with -I");
	CHECK(!lockstat("report a --worst -E 11"));
	CHECK_COMPLAINT("keeps the 10 worst");
	profile.about.flags = 0;
	save("a");
	CHECK(!lockstat("report a -o"));
	CHECK_COMPLAINT("has no holders");
}

TEST(intervals_add_up_to_the_total)
{
	enter_scratch();
	begin(0, 5 * SECOND);
	profile.about.interval = SECOND;
	for (__u64 i = 0; i < 5; i++) {
		profile.stamp = profile.about.began + i * SECOND;
		add(0, 1, 1 << i);
	}
	save("a");
	CHECK_TEXT(lockstat("report a -I 2 -cx, -F wait_total"),
		   "# output: interval, total wait, address, symbol, type\n"
		   "1000000000000, 3, 0, big_lock, mutex\n"
		   "1002000000000, 12, 0, big_lock, mutex\n"
		   "1004000000000, 16, 0, big_lock, mutex\n"
		   "total, 31, 0, big_lock, mutex\n");
	CHECK(!lockstat("report a -I 1.5"));
	CHECK_COMPLAINT("a multiple");

	profile_merge_intervals(&profile);
	CHECK_TEXT(printed("-cqx, -F wait_total"), "31, 0, big_lock, mutex\n");
}

TEST(percentiles_are_close_to_those_of_the_sorted_waits)
{
	const __u64 nr = 10000;
	__u64 p50, p90, p99;

	begin(0, SECOND);
	for (__u64 i = 1; i <= nr; i++)
		add(0, 1 + i % 2, i * i);
	CHECK(sscanf(printed("-lqx, -F p50,p90,p99"), "%llu, %llu, %llu", &p50, &p90, &p99) == 3);
	CHECK(llabs((__s64)p50 - 5000 * 5000) < 5000 * 5000 / 100);
	CHECK(llabs((__s64)p90 - 9000 * 9000) < 9000 * 9000 / 100);
	CHECK(llabs((__s64)p99 - 9900 * 9900) < 9900 * 9900 / 100);
}

TEST(a_histogram_has_a_bin_for_each_doubling)
{
	begin(0, SECOND);
	add(0, 1, 256);
	add(0, 1, 511);
	add(0, 1, 1024);
	CHECK_TEXT(printed("-cq --histogram -F p50"),
		   "      511 ns      1.79 us   big_lock (mutex)\n"
		   "\t\t\tfrom      256 ns          2 ########################\n"
		   "\t\t\tfrom      512 ns          0\n"
		   "\t\t\tfrom     1.02 us          1 ############\n");
}

TEST(diff_compares_rates_across_a_reboot)
{
	add_sample();
	begin(0x100, 10 * SECOND);
	add(0x100, 1, 5 * SECOND);
	save("b");
	CHECK_TEXT(lockstat("diff a b -x,"),
		   "# output: wait/s in A, wait/s in B, change, waits/s A, waits/s B, type, caller\n"
		   "1500000000, 500000000, -1000000000, 1.000, 0.100, mutex, reader\n"
		   "500000000, 0, -500000000, 0.500, 0.000, mutex, writer\n");
	CHECK_TEXT(lockstat("diff b a -ltq -E1 -F change"),
		   "    +1.00 s    big_lock (mutex)  cat\n");
}

TEST(diff_says_which_capture_has_losses)
{
	add_sample();
	profile.status.losses[LOCKCON_LOSS_DEPOT] = 3;
	save("b");
	CHECK(lockstat("diff a b -q"));
	CHECK_COMPLAINT("B: events lost on the whole machine: depot=3");
	CHECK(lockstat("diff b a -x,"));
	CHECK_COMPLAINT("A: events lost on the whole machine: depot=3");
}

static void rename_lock(const char *name)
{
	free(profile.catalog.locks->name);
	profile.catalog.locks->name = strdup(name);
}

TEST(diff_pairs_locks_in_different_copies_of_a_cache)
{
	add_sample();
	rename_lock("kmalloc-rnd-03-192+0x8");
	save("a");
	rename_lock("kmalloc-rnd-11-192+0x8");
	save("b");
	CHECK_TEXT(lockstat("diff a b -lqx, -F change"), "0, 0, kmalloc-192+0x8, mutex\n");
}

TEST(a_folded_lock_keeps_its_offset)
{
	add_sample();
	rename_lock("kmalloc-192+0x40");
	CHECK_TEXT(printed("--folded -c -E1"), "syscall;reader;kmalloc-192+0x40 3000000000\n");
}

TEST(explain_is_one_plain_answer)
{
	add_sample();
	CHECK_TEXT(lockstat("explain -i a -G web"),
		   "cat (pid 1) lost 3.00 s.\n"
		   "It waited for big_lock (mutex) in reader.\n"
		   "Root: not known.\n\n"
		   "2.00 s from 1970-01-01 00:16:40, on Linux 6.12 with 2 CPUs\n\n"
		   "Finding 1: not known\n"
		   "   victims  cat (pid 1): 3.00 s\n"
		   "   why      100% waited for big_lock (mutex) in reader\n\n"
		   "1. big_lock (mutex) at a0: 100% of wait time\n"
		   "   waits    2 in 3.00 s; 1.50 waiting on average; 0% spinning, 100% asleep\n"
		   "   waiters  cat in reader+0x10 100%\n"
		   "   holders  " ESCAPED " in writer+0x20 100%\n"
		   "   doing    throttled by its cgroup 100%\n"
		   "   worst    2.00 s from 00:16:41.000: cat (1) behind " ESCAPED " (2)\n"
		   "   why      100% root: not known\n"
		   "this capture has no blocked waits, chains or budget\n");
}

TEST(explain_leaves_out_a_share_that_rounds_to_nothing)
{
	enter_scratch();
	begin(0, SECOND);
	add(0, 1, SECOND);
	add(0, 2, 1000);
	save("a");
	CHECK(strstr(lockstat("explain -i a"), "waiters  cat in reader+0x10 100%\n   holders"));
}

TEST(folded_stacks_run_from_the_outside_in)
{
	add_sample();
	CHECK_TEXT(printed("--folded"),
		   "syscall;reader;mutex 3000000000\nsyscall;writer;mutex 1000000000\n");
	CHECK_TEXT(printed("--folded -olt -E1"),
		   "\\075a,\\042b\\042\\012\\033\\377\\073\\074;syscall;writer;big_lock 3000000000\n");
}

TEST(every_report_has_json)
{
	add_sample();
	CHECK_TEXT(json_at("report a --json -tv", "/rows/1/waiter/comm"), ESCAPED);
	CHECK_TEXT(json_at("report a --json -tv", "/rows/0/waiter/stack/1"), "syscall+0x30");
	CHECK_TEXT(json_at("report a --json", "/rows/0/p99"), "2000000000");
	CHECK_TEXT(json_at("report a --json", "/run/kernel"), "6.12");
	CHECK_TEXT(json_at("report a --json -ol", "/rows/0/throttled"), "3000000000");
	CHECK_TEXT(json_at("report a --json --worst", "/rows/0/holder/cgroup"), "/website");
	CHECK_TEXT(json_at("report a --json --histogram", "/rows/0/histogram/1/count"), "1");
	CHECK_TEXT(json_at("explain -i a --json", "/rows/0/average_waiting"), "2.0");
	CHECK_TEXT(json_at("explain -i a --json", "/rows/0/holders/1/holder/comm"), "cat");
	CHECK_TEXT(json_at("diff a a --json", "/rows/0/change"), "0");
	CHECK_TEXT(json_at("stats samples/stats -Y mutex --json", "/rows/0/lock/name"),
		   "traffic_mutex");
}

/* It was recorded in a guest, around "traffic wait mutex count=20 hold=5000". Never replace it. */
TEST(format_1_still_opens)
{
	size_t size;
	char *expected;

	enter_scratch();
	expected = read_file("samples/format-1.csv", &size);
	CHECK_TEXT(lockstat("report samples/format-1.data --pairs -l -v -x,"), expected);
	CHECK(strstr(lockstat("report samples/format-1.data -L traffic_mutex -F contended -lqx,"),
		     "20, "));
	free(expected);
}

#define STATES_SHOWN "wait_total,running,handover,unknown"

/* Likewise, around "traffic relay semaphore" and "traffic wait rwsem_write". */
TEST(format_1_with_the_unknown_state_still_opens)
{
	size_t size;
	char *expected;

	enter_scratch();
	expected = read_file("samples/format-1-unknown.csv", &size);
	CHECK_TEXT(lockstat("report samples/format-1-unknown.data -tox, -F " STATES_SHOWN),
		   expected);
	free(expected);
}

/* Likewise, around three tasks of "traffic chain" that wait for one another, and for a timer. */
TEST(format_2_still_opens)
{
	const char *explain = "explain -i samples/format-2.data -L traffic_chain_a --json";
	size_t size;
	char *expected;

	enter_scratch();
	expected = read_file("samples/format-2.csv", &size);
	CHECK_TEXT(lockstat("report samples/format-2.data --blocked --pairs -l -v -x,"), expected);
	CHECK_TEXT(json_at(explain, "/stalls/0/chains/0/0/comm"), "second");
	CHECK_TEXT(json_at(explain, "/stalls/0/chains/0/1/lock"), "traffic_chain_b");
	CHECK_TEXT(json_at(explain, "/stalls/0/chains/0/2/comm"), "first");
	CHECK_TEXT(json_at(explain, "/stalls/0/chains/0/3/type"), "completion");
	CHECK_TEXT(json_at(explain, "/stalls/0/chains/0/4/link"), "interrupt");
	CHECK_TEXT(json_at(explain, "/budget/tasks"), "6");
	free(expected);
}
