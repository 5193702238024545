// SPDX-License-Identifier: GPL-2.0
/* How a sample of the user stacks is scaled up. */
#include "analysis/estimates.h"
#include "test.h"

static struct profile profile;
static struct estimates estimates = { &profile };

static struct row waits(__u64 lock, __u64 nr, __u64 length)
{
	struct row row = { ROW_WAITS, .key.lock = lock, .counts = counts_of_one(length, 0) };

	row.counts.contended = nr;
	row.counts.wait_total = nr * length;
	return row;
}

/* The sum of the rows whose user stack is @id. */
static struct lockcon_counts sum(__u32 id)
{
	struct lockcon_counts counts = NO_COUNTS;

	for_each_in_hash(entry, profile.entries) {
		if (entry->row.key.user_stack == id)
			counts_add(&counts, &entry->row.counts);
	}
	return counts;
}

static void wait_with_stack(__u32 id, const char *function)
{
	char text[] = "f\0\0\0\0";
	struct row row = waits(0x10, 1, 1000);

	row.key.user_stack = id;
	if (function)
		user_stacks_expect(&profile.catalog.user_stacks, id);
	estimates_add(&estimates, &row);
	if (!function)
		return;
	*text = *function;
	user_stacks_resolve(&profile.catalog.user_stacks, id, text, sizeof(text));
}

TEST(waits_without_a_user_stack_are_divided_among_the_sample)
{
	__u32 id = 0;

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
	estimates_settle(&estimates);
	profile_settle_user_stacks(&profile);

	CHECK(sum(1).contended == 60 && sum(1).wait_total == 60000);
	CHECK(sum(2).contended == 20 && sum(0).contended == 1);
	CHECK(profile.about.user_stacks_scaled);
}
