// SPDX-License-Identifier: GPL-2.0
/* How samples and exact counts become rows. */
#include <string.h>

#include "analysis/analysis.h"
#include "scene.h"
#include "test.h"

#define MUTEX	LOCKCON_TYPE_MUTEX

static void count(__u64 nr, __u64 time)
{
	struct row row = { ROW_WAITS, .key = task_key('A'),
			   .counts = counts_of_one(time * MS / nr, 0) };

	row.key.type = MUTEX;
	row.key.lock = 1;
	row.counts.contended = nr;
	row.counts.wait_total = time * MS;
	profile_add(&profile, &row);
}

static void run(__u32 flags, struct analysis analysis)
{
	profile.about.flags = flags;
	profile.about.keys = LOCKCON_KEY_TASK | LOCKCON_KEY_LOCK;
	profile.about.holder_keys = LOCKCON_KEY_TASK;
	analyse(&profile, &analysis);
}

static __u64 time_of(const char *chain)
{
	__u64 time = 0;

	for_each_in_hash(entry, profile.entries) {
		if (entry->row.sort == ROW_CHAIN && !strcmp(chain_text(entry->row.chain), chain))
			time += entry->row.counts.wait_total;
	}
	return (time + MS / 2) / MS;
}

TEST(time_that_no_sample_stands_for_is_a_root_of_its_own)
{
	instants(1000, 1100);
	waits('A', MUTEX, 1, 1000, 1050)->flags |= LOCKCON_SAMPLE_LONG;
	owns('B', MUTEX, 1, 0, 1000, 1060);
	count(1, 50);
	count(6000, 6000);
	run(LOCKCON_RECORD_STALLS, (struct analysis){});
	CHECK(time_of("holder:B asleep") == 50 && time_of("unknown") == 6000);
	CHECK_TEXT(printed("-qx, -o -t -F wait_total"),
		   "6000000000, -1, Unknown\n50000000, 66, B\n");
}

TEST(short_waits_share_what_the_exact_total_leaves_for_them)
{
	instants(1000, 1100);
	for (__u64 time = 1000; time < 1040; time += 10) {
		waits('A', MUTEX, 1, time - 1, time + 1);
		owns(time < 1030 ? 'B' : 'C', MUTEX, 1, 0, time, time + 1);
	}
	count(30, 60);
	run(LOCKCON_RECORD_STALLS, (struct analysis){});
	CHECK(time_of("holder:B asleep") == 45 && time_of("holder:C asleep") == 15);
}

TEST(a_short_blocked_wait_stands_for_those_that_were_missed)
{
	instants(1000, 1100);
	blocks('A', "msleep user", 1009, 1011);
	blocks('B', "msleep user", 1021, 1084)->flags |= LOCKCON_SAMPLE_LONG;
	run(LOCKCON_RECORD_STALLS, (struct analysis){});
	CHECK_TEXT(printed("-qx, --blocked -t -F contended,wait_total,wait_max"),
		   "1, 63000000, 63000000, 66, B [blocked]\n5, 10000000, 2000000, 65, A [blocked]\n");
}

TEST(a_wait_that_a_look_has_seen_counts_once_when_it_ends)
{
	instants(1000, 1300);
	blocks('A', "msleep user", 1000, 1200)->flags |= SAMPLE_LOOKED | LOCKCON_SAMPLE_ONGOING;
	blocks('B', "msleep user", 1000, 1200)->flags |= SAMPLE_LOOKED | LOCKCON_SAMPLE_ONGOING;
	blocks('A', "msleep user", 1000, 1250)->flags |= LOCKCON_SAMPLE_LONG;
	profile.about.looked = 1200 * MS;
	run(LOCKCON_RECORD_STALLS, (struct analysis){ .in_flight = true });
	CHECK(time_of("delay") == 250 + 200);
}

TEST(an_exact_holder_gets_the_states_of_its_samples)
{
	struct row row = {
		ROW_BLAME,
		ROW_HAS_HOLDER,
		KEY(1, .type = MUTEX),
		{ task_key('B') },
		.counts = counts_of_one(100, 0),
		.states = { [STATE_UNKNOWN] = 90, [STATE_HANDOVER] = 10 },
	};

	profile_add(&profile, &row);
	instants(1000, 1030);
	waits('A', MUTEX, 1, 995, 1025);
	owns('B', MUTEX, 1, 0, 1000, 1030);
	scene_add(LOCKCON_SAMPLE_RUNNING, 'B', 1000, 1010);
	run(LOCKCON_RECORD_HOLDERS, (struct analysis){});
	CHECK_TEXT(printed("-t -o -F contended"),
		   " contended   total wait          pid   owner\n\n"
		   "         1       100 ns           66   B\n"
		   "\t\t\twas running 60%, asleep 30%, in handover 10%\n");
}

TEST(the_waits_whose_samples_were_lost_are_not_asleep_by_choice)
{
	instants(1000, 1100);
	scene_add(LOCKCON_SAMPLE_RUNNING, 'A', 1000, 1010)->flags = LOCKCON_SAMPLE_WATCHED;
	profile.budget = (struct budget){ 1, .lines[BUDGET_ASLEEP] = 100 * MS };
	profile.about.lost_time = 70 * MS;
	analyse_budget(&profile);
	CHECK(profile.budget.lines[BUDGET_RUNNING] == 20 * MS);
	CHECK(profile.budget.lines[BUDGET_ASLEEP] == 10 * MS);
}

static void count_by_lock(__u64 nr, __u64 time, __u64 longest)
{
	struct row row = { ROW_WAITS, .key = KEY(1, .type = MUTEX),
			   .counts = counts_of_one(longest * MS, 0) };

	row.counts.contended = nr;
	row.counts.wait_total = time * MS;
	profile_add(&profile, &row);
	run(LOCKCON_RECORD_STALLS | LOCKCON_RECORD_BY_LOCK, (struct analysis){});
}

TEST(the_exact_counts_of_a_lock_are_divided_among_its_sampled_waiters)
{
	instants(1000, 1200);
	waits('C', MUTEX, 1, 1100, 1160)->flags |= LOCKCON_SAMPLE_LONG;
	for (__u64 time = 1000; time < 1040; time += 10)
		waits(time < 1030 ? 'A' : 'B', MUTEX, 1, time - 1, time + 1);
	count_by_lock(1 + 24, 60 + 48, 60);
	CHECK_TEXT(printed("-qx, -t -F contended,wait_total,wait_max"),
		   "1, 60000000, 60000000, 67, C\n18, 36000000, 2000000, 65, A\n"
		   "6, 12000000, 2000000, 66, B\n");
}

TEST(waits_that_no_sample_stands_for_have_an_unknown_waiter)
{
	instants(1000, 1200);
	waits('C', MUTEX, 1, 1100, 1160)->flags |= LOCKCON_SAMPLE_LONG;
	count_by_lock(1 + 5, 60 + 10, 60);
	CHECK_TEXT(printed("-qx, -t -F contended,wait_total"),
		   "1, 60000000, 67, C\n5, 10000000, 0, Unknown\n");
}
