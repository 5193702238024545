// SPDX-License-Identifier: GPL-2.0
/* From rows to printed reports, through the profile and the pivot. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "print/duration.h"
#include "printed.h"
#include "test.h"
#include "util/array.h"

#define MUTEX		LOCKCON_TYPE_MUTEX
#define EMPTY		"\n"	/* a line's last field */

static void name_lock(__u64 address, unsigned int type, const char *name)
{
	const struct lockcon_key2 key = { .lock = address, .type = type };

	catalog_add_lock(&profile.catalog, &key)->name = strdup(name);
}

/* One wait of @length, which ends later than those before it. */
static void add_as(enum row_sort sort, __u32 flags, struct lockcon_key2 key, __u64 length)
{
	static __u64 now;
	const struct row row = { sort, flags, key, .counts = counts_of_one(length, ++now) };

	profile_add(&profile, &row);
}

static void add(__u32 flags, struct lockcon_key2 key, __u64 length)
{
	add_as(ROW_WAITS, flags, key, length);
}

static void add_sample(void)
{
	struct lockcon_key2 key = { .lock = 0xffff1000, .caller = 0x10, .pid = 7, .comm = "cat" };

	catalog_add_frame(&profile.catalog, 0x10, "do_read", 0x2a);
	name_lock(0xffff1000, LOCKCON_TYPE_RWSEM_R, "big_sem");
	key.type = LOCKCON_TYPE_RWSEM_R;
	add(0, key, 1000);
	add(0, key, 2000);
	key.type = LOCKCON_TYPE_RWSEM_W;
	key.caller = 0x20;
	add(0, key, 1500000);
	add(0, KEY(.lock = 0x2000, .pid = 8, .comm = "dd"), 999);
}

TEST(text_has_the_layout_of_perf)
{
	add_sample();
	CHECK_TEXT(printed(""),
		   " contended   total wait     max wait     avg wait         type   caller\n\n"
		   "         1      1.50 ms      1.50 ms      1.50 ms      rwsem:W   0x20\n"
		   "         2      3.00 us      2.00 us      1.50 us      rwsem:R   do_read+0x2a\n"
		   "         1       999 ns       999 ns       999 ns     spinlock   [unknown]\n");
	CHECK_TEXT(printed("-l -F contended"),
		   " contended   total wait            address   symbol\n\n"
		   "         3      1.50 ms   00000000ffff1000   big_sem (rwsem)\n"
		   "         1       999 ns   0000000000002000    (spinlock)\n");
	CHECK_TEXT(printed("-t -F wait_min -E 1"),
		   "    min wait   total wait          pid   comm\n\n"
		   "     1.00 us      1.50 ms            7   cat\n");
	CHECK_TEXT(printed("-tq -F wait_total -E 1"), "     1.50 ms            7   cat\n");
}

TEST(csv_has_the_layout_of_perf)
{
	add_sample();
	CHECK_TEXT(printed("-x, -E2"),
		   "# output: contended, total wait, max wait, avg wait, type, caller\n"
		   "1, 1500000, 1500000, 1500000, rwsem:W, 0x20\n"
		   "2, 3000, 2000, 1500, rwsem:R, do_read+0x2a\n");
	CHECK_TEXT(printed("-l -x; -F wait_total"),
		   "# output: total wait; address; symbol; type\n"
		   "1503000; ffff1000; big_sem; rwsem\n"
		   "999; 2000; ; spinlock\n");
	CHECK_TEXT(printed("-t -x, -F wait_total"),
		   "# output: total wait, pid, comm\n1503000, 7, cat\n999, 8, dd\n");
}

TEST(units_change_at_their_boundaries)
{
	static const struct {
		__u64 nanoseconds;
		const char *number, *unit;
	} cases[] = {
		{ 0, "0", "ns" },
		{ 999, "999", "ns" },
		{ 1000, "1.00", "us" },
		{ 1000000, "1.00", "ms" },
		{ 59000000000, "59.00", "s" },
		{ 90000000000, "1.50", "min" },
		{ 3600000000000, "1.00", "h" },
		{ UINT64_MAX, "5124095.58", "h" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct duration duration = duration_of(cases[i].nanoseconds);

		CHECK_TEXT(duration.number, cases[i].number);
		CHECK_TEXT(duration.unit, cases[i].unit);
	}
}

TEST(each_key_sorts_largest_first)
{
	static const __u64 waits[][4] = {
		{ 1, 1, 1, 1 }, { 40, 40, 40 }, { 90, 1, 1 }, { 50 }, { 30, 80 },
	};

	for (size_t task = 0; task < ARRAY_SIZE(waits); task++) {
		for (size_t i = 0; i < ARRAY_SIZE(*waits) && waits[task][i]; i++)
			add(0, KEY(.pid = task + 1, .comm = "t"), waits[task][i]);
	}
	CHECK_TEXT(printed("-tqx, -E1 -F contended -k contended"), "4, 1, t\n");
	CHECK_TEXT(printed("-tqx, -E1 -F wait_total"), "120, 2, t\n");
	CHECK_TEXT(printed("-tqx, -E1 -F wait_max -k wait_max"), "90, 3, t\n");
	CHECK_TEXT(printed("-tqx, -E1 -F wait_min -k wait_min"), "50, 4, t\n");
	CHECK_TEXT(printed("-tqx, -E1 -F avg_wait -k avg_wait"), "55, 5, t\n");
}

TEST(a_row_without_waits_reads_as_zero)
{
	const struct row row = { .counts = { .acquires = 1, .wait_min = ~0ULL } };

	profile_add(&profile, &row);
	CHECK_TEXT(printed("-qx, -F wait_min,avg_wait"), "0, 0, 0, spinlock, [unknown]\n");
}

TEST(a_task_goes_by_its_latest_name_and_a_reused_pid_is_another)
{
	add(0, KEY(.pid = 5, .task_start = 1, .comm = "sh"), 1);
	add(0, KEY(.pid = 5, .task_start = 1, .comm = "make"), 2);
	add(0, KEY(.pid = 5, .task_start = 1, .comm = "cc", .type = MUTEX), 4);
	add(0, KEY(.pid = 5, .task_start = 1, .comm = "make"), 8);
	add(0, KEY(.pid = 5, .task_start = 2, .comm = "vi"), 16);
	CHECK_TEXT(printed("-tqx, -F wait_total"), "16, 5, vi\n15, 5, make\n");
}

TEST(interrupts_are_tasks_of_their_own)
{
	add(0, KEY(.comm = "swapper/0"), 1);
	add(0, KEY(.context = LOCKCON_CONTEXT_SOFTIRQ), 2);
	add(0, KEY(.context = LOCKCON_CONTEXT_HARDIRQ), 4);
	CHECK_TEXT(printed("-tqx, -F wait_total"),
		   "4, 0, [hardirq]\n2, 0, [softirq]\n1, 0, swapper/0\n");
	CHECK_TEXT(printed("-qx, -F wait_total"), "7, spinlock, [unknown]\n");
}

TEST(locks_of_two_kinds_at_one_address_stay_apart)
{
	name_lock(0x18, LOCKCON_TYPE_SEMAPHORE, "console+0x8");
	name_lock(0x18, LOCKCON_TYPE_SPINLOCK, "console+0x8");
	add(0, KEY(.lock = 0x18, .type = LOCKCON_TYPE_SEMAPHORE), 2);
	add(0, KEY(.lock = 0x18, .type = LOCKCON_TYPE_SPINLOCK), 1);
	CHECK_TEXT(printed("-lqx, -F wait_total"),
		   "2, 18, console+0x8, semaphore\n1, 18, console+0x8, spinlock\n");
}

TEST(overflow_has_a_row_and_a_remedy)
{
	add(0, KEY(.comm = "idle"), 8);
	add(ROW_OVERFLOW, KEY(), 4);
	add(ROW_OVERFLOW, KEY(.context = LOCKCON_CONTEXT_HARDIRQ), 2);
	CHECK_TEXT(printed("-tqx, -F wait_total"),
		   "8, 0, idle\n6, 0, [overflow]\n"
		   "waits that found the table full: 2; raise -M to name them\n");
	CHECK_TEXT(printed("-qx, -F wait_total -E1"),
		   "8, spinlock, [unknown]\n"
		   "waits that found the table full: 2; raise -M to name them\n");
}

TEST(a_hung_lock_shows_in_every_view)
{
	struct lockcon_key2 key = {
		.lock = 1, .caller = 2, .pid = 3, .type = MUTEX, .comm = "a\n",
	};

	name_lock(1, MUTEX, "rtnl_mutex");
	add_as(ROW_WAITING, 0, key, 2000000000);
	key.pid = 4;
	add_as(ROW_WAITING, 0, key, 3000000000);
	CHECK_TEXT(printed("-q"), "still waiting: 2 for up to 3.00 s, mutex in 0x2\n");
	CHECK_TEXT(printed("-ql"),
		   "still waiting: 2 for up to 3.00 s, 1 rtnl_mutex (mutex)\n");
	CHECK_TEXT(printed("-qc"), "still waiting: 2 for up to 3.00 s, rtnl_mutex (mutex)\n");
	CHECK_TEXT(printed("-qt -E1"),
		   "still waiting: 1 for 3.00 s, pid 4 a\\012\n"
		   "still waiting: 1 for 2.00 s, pid 3 a\\012\n");
}

TEST(losses_and_a_missing_source_are_named)
{
	CHECK_TEXT(printed("-q"), "");
	profile.status.losses[LOCKCON_LOSS_NO_END] = 3;
	CHECK_TEXT(printed("-q"), "events lost on the whole machine: no_end=3\n");
	profile.status = (struct lockcon_status){ .unavailable = 1 << LOCKCON_SOURCE_RWSEM };
	CHECK(strstr(printed("-x,"),
		     "source unavailable: rwsem; an rwsem writer's spinning is not seen on this"));
}

TEST(a_newer_module_is_understood_as_far_as_it_can_be)
{
	add(0, KEY(.type = 255, .context = 200), 1);
	CHECK_TEXT(printed("-qx, -F wait_total"), "1, type255, [unknown]\n");
	CHECK_TEXT(printed("-lqx, -F wait_total"), "1, 0, , type255\n");

	profile.about.nr_foreign = 1;
	profile.status.sources = ~0U;
	profile.status.losses[29] = 4;
	CHECK_TEXT(printed("-tqx, -F wait_total"),
		   "1, 0, [context200]\n"
		   "rows of an unknown sort left out: 1; upgrade lockstat\n"
		   "events lost on the whole machine: loss29=4\n");
}

TEST(hostile_task_names_stay_text)
{
	struct lockcon_key2 unterminated = { .pid = 5 };

	memset(unterminated.comm, 'x', sizeof(unterminated.comm));
	add(0, KEY(.pid = 1, .comm = "=a,\"b\"\n"), 5);
	add(0, KEY(.pid = 2, .comm = "\033[2J\\\177"), 4);
	add(0, KEY(.pid = 3, .comm = "\377\302\233%n"), 3);
	add(0, KEY(.pid = 4, .comm = " @a b-c"), 2);
	add(0, unterminated, 1);
	CHECK_TEXT(printed("-tqx, -F wait_total"),
		   "5, 1, \\075a\\054\\042b\\042\\012\n"
		   "4, 2, \\033[2J\\134\\177\n"
		   "3, 3, \\377\\302\\233%n\n"
		   "2, 4, \\040@a b-c\n"
		   "1, 5, xxxxxxxxxxxxxxxx\n");
	CHECK_TEXT(printed("-tq -F wait_total -E1"),
		   "        5 ns            1   \\075a,\\042b\\042\\012\n");
}

static void add_stacks(void)
{
	static const char *const functions[] = { "", "leaf", "middle", "other_root", "root" };

	for (size_t i = 1; i < ARRAY_SIZE(functions); i++)
		catalog_add_frame(&profile.catalog, i, functions[i], 0x10);
	catalog_add_stack(&profile.catalog, &(struct lockcon_stack){ 7, 3, { 1, 2, 4 } });
	catalog_add_stack(&profile.catalog, &(struct lockcon_stack){ 8, 3, { 1, 2, 3 } });
	add(0, KEY(.caller = 1, .stack = 7), 4);
	add(0, KEY(.caller = 1, .stack = 8), 2);
	add(0, KEY(.caller = 2), 1);
}

TEST(stacks_that_agree_as_far_as_is_shown_are_one)
{
	add_stacks();
	CHECK_TEXT(printed("-vx, -F wait_total"),
		   "# output: total wait, type, caller, stacktrace\n"
		   "4, spinlock, leaf+0x10, leaf+0x10:middle+0x10:root+0x10\n"
		   "2, spinlock, leaf+0x10, leaf+0x10:middle+0x10:other_root+0x10\n"
		   "1, spinlock, middle+0x10, " EMPTY);
	CHECK_TEXT(printed("-vq -E1 -F wait_total --max-stack 2"),
		   "        6 ns     spinlock   leaf+0x10\n\t\t\tleaf+0x10\n\t\t\tmiddle+0x10\n");
	CHECK_TEXT(printed("-qx, -E1 -F wait_total"), "6, spinlock, leaf+0x10\n");
}

TEST(the_stack_filter_matches_any_frame)
{
	add_stacks();
	CHECK_TEXT(printed("-tqx, -F wait_total -S leaf"), "6, 0, " EMPTY);
	CHECK_TEXT(printed("-tqx, -F wait_total -S other"), "2, 0, " EMPTY);
	CHECK_TEXT(printed("-tqx, -F wait_total -S nothing,middle+0x10"),
		   "7, 0, " EMPTY
		   "-S 'nothing' matches no recorded wait; nearest: root, leaf, middle\n");
	CHECK(!strncmp(printed("-tqx, -F wait_total -S x10"), "-S 'x10' matches no", 19));
}

TEST(locks_are_merged_and_chosen_by_name)
{
	name_lock(0xa0, MUTEX, "inode.lock");
	name_lock(0xb0, MUTEX, "inode.lock");
	name_lock(0xc0, MUTEX, "table+0x8");
	for (int i = 0; i < 5; i++)
		add(0, KEY(.lock = 0xa0 + 0x10 * i, .type = MUTEX), 1 << i);

	CHECK_TEXT(printed("-cqx, -F wait_total"),
		   "16, e0, , mutex\n8, d0, , mutex\n4, 0, table+0x8, mutex\n"
		   "3, 0, inode.lock, mutex\n");
	CHECK_TEXT(printed("-tqx, -F wait_total -L inode.lock"), "3, 0, " EMPTY);
	CHECK_TEXT(printed("-tqx, -F wait_total -L table,0xA0"), "5, 0, " EMPTY);
	CHECK_TEXT(printed("-tqx, -F wait_total -L table+0x8 -L b0"), "6, 0, " EMPTY);
	CHECK_TEXT(printed("-tqx, -F wait_total -L inode"),
		   "-L 'inode' matches no recorded wait; nearest: inode.lock, table+0x8\n");
}

TEST(grace_periods_are_never_added_to_locks)
{
	add(0, KEY(.pid = 1, .comm = "ip", .type = LOCKCON_TYPE_RCU), 4);
	add(0, KEY(.pid = 1, .comm = "ip", .type = LOCKCON_TYPE_SRCU), 2);
	add(0, KEY(.pid = 1, .comm = "ip", .type = MUTEX), 1);
	CHECK_TEXT(printed("-tqx, -F wait_total"), "6, 1, ip [grace]\n1, 1, ip\n");
	CHECK_TEXT(printed("-tqx, -F wait_total -Y RCU"), "4, 1, ip [grace]\n");
}

TEST(dimensions_combine_in_aligned_columns)
{
	add_sample();
	CHECK_TEXT(printed("-tl -F wait_total"),
		   "  total wait            address   symbol                  pid   comm\n\n"
		   "     1.50 ms   00000000ffff1000   big_sem (rwsem)           7   cat\n"
		   "      999 ns   0000000000002000    (spinlock)               8   dd\n");
}

TEST(every_view_adds_up_to_the_rows)
{
	__u64 total = 0, waits = 50000;

	srandom(1);
	for (__u64 i = 0; i < waits; i++) {
		struct lockcon_key2 key = {
			.lock = random() % 20,
			.caller = random() % 20,
			.pid = random() % 20,
			.type = random() % LOCKCON_NR_TYPES,
		};

		add(random() % 100 ? 0 : ROW_OVERFLOW, key, i);
		total += i;
	}
	CHECK(HASH_COUNT(profile.entries) < waits);

	for (unsigned int set = 1; set < 1U << (BY_TASK + 1); set++) {
		struct query query = { ROW_WAITS, set, .sort = columns, .max_lines = ~0U };
		struct lockcon_counts sum = {};
		struct report report;

		pivot(&profile, &query, &report);
		for (size_t i = 0; i < report.main.nr; i++)
			counts_add(&sum, &report.main.lines[i].figures.waits);
		CHECK(sum.contended == waits && sum.wait_total == total);
		report_free(&report);
	}
	profile_free(&profile);
}
