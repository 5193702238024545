// SPDX-License-Identifier: GPL-2.0
/* How the rows of a reader that has fallen behind are scaled up. */
#include "blame/estimates.h"
#include "test.h"
#include "util/clock.h"

#define MS	NS_PER_MS

static struct profile profile;
static struct estimates estimates;

static struct row waits(__u64 lock, __u64 nr, __u64 length)
{
	struct row row = { ROW_WAITS, .key.lock = lock, .counts = counts_of_one(length, 0) };

	row.counts.contended = nr;
	row.counts.wait_total = nr * length;
	return row;
}

/* The journal has @nr waits of 1000 ns for @lock, behind the task @holder. */
static void see(__u64 lock, __u32 holder, __u64 nr)
{
	struct row row = waits(lock, nr, 1000);

	profile_add(&profile, &row);
	row.sort = ROW_CHAIN;
	row.chain = holder;
	profile_add(&profile, &row);
	row.sort = ROW_BLAME;
	row.flags = ROW_HAS_HOLDER;
	row.holder = (struct lockcon_key2){ .pid = holder };
	row.states[STATE_RUNNING] = row.counts.wait_total;
	profile_add(&profile, &row);
}

static void miss(__u64 lock, __u64 nr, __u64 length)
{
	struct row row = waits(lock, nr, length);

	estimates_add_unjournalled(&estimates, &row);
}

static void gaps(unsigned int nr, __u64 length)
{
	while (nr--)
		estimates_note_gap(&estimates, &(struct lockcon_entry2){ .until = length });
}

/* The sum of the rows of @sort whose holder, chain or user stack is @id. */
static struct lockcon_counts sum(enum row_sort sort, __u32 id)
{
	struct lockcon_counts counts = NO_COUNTS;

	for_each_in_hash(entry, profile.entries) {
		const struct row *row = &entry->row;

		if (row->sort == ROW_BLAME)
			CHECK(sum_of(row->states, NR_STATES) == row->counts.wait_total);
		if (row->sort == sort && id == (sort == ROW_BLAME ? row->holder.pid :
						sort == ROW_CHAIN ? row->chain :
								    row->key.user_stack))
			counts_add(&counts, &row->counts);
	}
	return counts;
}

TEST(missed_waits_go_to_the_holders_of_their_own_lock_and_stretch)
{
	estimates_start(&estimates, &profile, false);
	see(0x10, 1, 5000);
	estimates_settle(&estimates);
	gaps(2, 200 * MS);
	see(0x10, 2, 30);
	see(0x10, 3, 10);
	see(0x20, 4, 500);
	miss(0x10, 400, 1000);
	miss(0x30, 7, 1000);
	estimates_finish(&estimates);

	CHECK(sum(ROW_BLAME, 1).wait_total == 5000000 && sum(ROW_BLAME, 4).wait_total == 500000);
	CHECK(sum(ROW_BLAME, 2).wait_total == 330000 && sum(ROW_BLAME, 2).contended == 330);
	CHECK(sum(ROW_BLAME, 3).wait_total == 110000 && sum(ROW_CHAIN, 3).wait_total == 110000);
	CHECK(sum(ROW_BLAME, 0).wait_total == 7000 && !sum(ROW_CHAIN, 0).contended);
	CHECK(sum(ROW_WAITS, 0).contended == 5947);
	CHECK(profile.about.holders_scaled == 400000 && profile.about.gap_time == 400 * MS);
}

TEST(a_long_wait_is_not_blamed_on_the_holders_of_short_ones)
{
	estimates_start(&estimates, &profile, false);
	gaps(2, 200 * MS);
	see(0x10, 1, 100);
	miss(0x10, 1000, 1000);
	miss(0x10, 1, 150 * MS);
	see(0x20, 2, 100);
	miss(0x20, 11, 10 * MS);
	estimates_finish(&estimates);

	CHECK(sum(ROW_BLAME, 1).wait_total == 1100000 && sum(ROW_BLAME, 1).wait_max == 1000);
	CHECK(sum(ROW_BLAME, 2).wait_total == 140000);
	CHECK(sum(ROW_BLAME, 0).wait_total == 260 * MS - 40000);
}

static void check_not_scaled(unsigned int nr_gaps, __u64 length, __u64 nr_seen)
{
	profile_drop_rows(&profile);
	estimates_start(&estimates, &profile, false);
	gaps(nr_gaps, length);
	see(0x10, 1, nr_seen);
	miss(0x10, 400, 1000);
	estimates_finish(&estimates);
	CHECK(sum(ROW_BLAME, 0).wait_total == 400000 && !profile.about.holders_scaled);
}

TEST(a_hiccup_a_stopped_reader_and_a_tiny_sample_are_not_scaled)
{
	check_not_scaled(1, 200 * MS, 100);
	check_not_scaled(2, 5000 * MS, 100);
	check_not_scaled(2, 200 * MS, 3);
}

/* The copy @id is unwound to @function, or has not been sent if that is NULL. */
static void wait_with_stack(__u32 id, const char *function)
{
	char text[] = "f\0\0\0\0";
	struct row row = waits(0x10, 1, 1000);

	row.key.user_stack = id;
	if (function)
		user_stacks_expect(&profile.catalog.user_stacks, id);
	profile_add(&profile, &row);
	if (!function)
		return;
	*text = *function;
	user_stacks_resolve(&profile.catalog.user_stacks, id, text, sizeof(text));
}

TEST(waits_without_a_user_stack_are_divided_among_the_sample)
{
	__u32 id = 0;

	estimates_start(&estimates, &profile, true);
	while (id < 8) {
		id++;
		wait_with_stack(id, id % 4 == 2 ? "g" : "f");
	}
	while (id < 60)
		wait_with_stack(++id, NULL);
	for (int i = 0; i < 20; i++)
		wait_with_stack(LOCKCON_USER_STACK_MISSED, NULL);
	/* A kernel thread's. */
	wait_with_stack(0, NULL);
	estimates_finish(&estimates);
	profile_settle_user_stacks(&profile);

	CHECK(sum(ROW_WAITS, 1).contended == 60 && sum(ROW_WAITS, 1).wait_total == 60000);
	CHECK(sum(ROW_WAITS, 2).contended == 20 && sum(ROW_WAITS, 0).contended == 1);
	CHECK(profile.about.user_stacks_scaled);
}
