// SPDX-License-Identifier: GPL-2.0
/* How catch groups waits into stalls, limits its entries and bounds its folder. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "helpers/keeper.h"
#include "test.h"
#include "watch/describe.h"
#include "watch/limiter.h"

#define MS	NS_PER_MS
#define MUTEX	LOCKCON_TYPE_MUTEX

static struct catalog catalog;
static struct incidents incidents = { &catalog };

static struct lockcon_key2 waiter(__u32 pid, __u64 lock)
{
	return (struct lockcon_key2){ .lock = lock, .pid = pid, .type = MUTEX, .comm = "waiter" };
}

static struct incident *notice(enum lockcon_notice_type what, __u32 pid, __u64 lock, __u64 time)
{
	return incidents_take(&incidents, &(struct lockcon_notice){
		.start = 1000 * MS, .pid = pid, .what = what, .time = time,
		.key = waiter(pid, lock),
	});
}

/* Task 1 waits for lock 0x10, and task 2 for 0x20. Task 9 has both. Task 8 keeps task 3 out. */
static bool look(size_t nr, __u64 time)
{
	struct lockcon_waiter2 *waiters = zalloc(3 * sizeof(*waiters));
	struct snapshot snapshot;

	for (size_t i = 0; i < nr; i++) {
		waiters[i].flags = LOCKCON_WAITER_HOLDER | LOCKCON_WAITER_RUNNING;
		waiters[i].key = waiter(i + 1, 0x10 * (i + 1));
		waiters[i].holder = (struct lockcon_key2){ .pid = i < 2 ? 9 : 8, .comm = "holder" };
	}
	snapshot_init(&snapshot, &catalog, waiters, nr);
	return incidents_take_look(&incidents, &snapshot, time);
}

TEST(waits_with_one_root_are_one_stall)
{
	struct incident *first;
	struct entry entry;

	look(3, 1050 * MS);
	first = notice(LOCKCON_NOTICE_PASSED, 1, 0x10, 100 * MS);
	CHECK(notice(LOCKCON_NOTICE_PASSED, 2, 0x20, 100 * MS) == first);
	CHECK(notice(LOCKCON_NOTICE_PASSED, 3, 0x30, 100 * MS) != first);
	CHECK(notice(LOCKCON_NOTICE_ENDED, 4, 0x10, 120 * MS) == first);
	CHECK(notice(LOCKCON_NOTICE_ENDED, 2, 0x20, 130 * MS) == first);
	/* This one has been overtaken by the notice of its end. */
	CHECK(notice(LOCKCON_NOTICE_PASSED, 4, 0x10, 100 * MS) == first);

	incident_describe(first, &catalog, 0, 1200 * MS, &entry);
	CHECK(entry.event == ENTRY_ONGOING && entry.waits.contended == 3 && entry.nr_waiting == 1);
	CHECK(entry.waits.wait_total == 450 * MS && entry.length == 200 * MS);
	CHECK(entry.nr_steps == 3 && entry.chain[1].pid == 9 && entry.seen_after == 50 * MS);
	entry_free(&entry);
}

static void look_at_holder(__u32 pid, __u64 time)
{
	struct lockcon_waiter2 *wait = zalloc(sizeof(*wait));
	struct snapshot snapshot;

	wait->flags = pid ? LOCKCON_WAITER_HOLDER | LOCKCON_WAITER_RUNNING : 0;
	wait->key = waiter(1, 0x10);
	wait->holder.pid = pid;
	snapshot_init(&snapshot, &catalog, wait, 1);
	incidents_take_look(&incidents, &snapshot, time);
}

TEST(an_ended_wait_has_the_chain_that_lasted_longest)
{
	struct incident *incident = notice(LOCKCON_NOTICE_PASSED, 1, 0x10, 100 * MS);
	struct entry entry;

	look_at_holder(7, 1100 * MS);
	look_at_holder(8, 1300 * MS);
	look_at_holder(8, 1400 * MS);
	look_at_holder(9, 1980 * MS);
	incident_describe(incident, &catalog, 0, 1985 * MS, &entry);
	CHECK(entry.event == ENTRY_ONGOING && entry.chain[1].pid == 9);
	entry_free(&entry);

	/* The lock has been released, and the waiter has yet to run. */
	look_at_holder(0, 1990 * MS);
	notice(LOCKCON_NOTICE_ENDED, 1, 0x10, 1000 * MS);
	incident_describe(incident, &catalog, 0, 2100 * MS, &entry);
	CHECK(entry.nr_steps == 3 && entry.chain[1].pid == 8 && entry.seen_after == 400 * MS);
	entry_free(&entry);
}

TEST(a_wait_whose_end_was_missed_does_not_go_on_for_ever)
{
	struct incident *incident = notice(LOCKCON_NOTICE_PASSED, 1, 0x10, 100 * MS);

	CHECK(look(0, 1200 * MS) && !look(1, 2300 * MS) && look(0, 2400 * MS));
	CHECK(incident->nr_waiting == 1);
	CHECK(!look(0, 3400 * MS));
	CHECK(!incident->nr_waiting && incident->end_missed);
	CHECK(incident->ended.wait_max == 1400 * MS);
}

TEST(a_stall_outlives_its_names_and_keeps_few_of_its_waits)
{
	struct incident *incident = notice(LOCKCON_NOTICE_PASSED, 1, 0x10, 100 * MS);
	struct entry entry;

	for (__u32 pid = 2; pid < 5000; pid++)
		notice(LOCKCON_NOTICE_ENDED, pid, 0x10, 100 * MS);
	CHECK(HASH_COUNT(incidents.victims) == MAX_ENDED_VICTIMS + 1);
	CHECK(!notice(LOCKCON_NOTICE_PASSED, 4999, 0x10, 100 * MS));

	incidents_forget_names(&incidents);
	CHECK(notice(LOCKCON_NOTICE_PASSED, 5000, 0x10, 100 * MS) != incident);
	CHECK(notice(LOCKCON_NOTICE_ENDED, 1, 0x10, 900 * MS) == incident);
	incident_describe(incident, &catalog, 0, 2000 * MS, &entry);
	CHECK(entry.event == ENTRY_ENDED && entry.waits.contended == 4999 && !entry.nr_steps);
	CHECK(entry.waits.wait_max == 900 * MS);
}

TEST(every_stall_has_an_entry_or_is_counted)
{
	const struct lockcon_counts waits = counts_of_one(150 * MS, 0);
	struct limiter limiter = {};
	__u64 nr_told = 0;
	struct entry entry;

	for (__u64 i = 0; i < 100; i++) {
		__u64 likeness = i < 10 ? 0 : i;

		if (limiter_admit(&limiter, likeness, 150 * MS, 1))
			nr_told++;
		else
			limiter_leave_out(&limiter, likeness, &waits, 1);
		if (i == 9)
			CHECK(nr_told == 3 && limiter_admit(&limiter, 0, 300 * MS, 1) == 4);
	}
	CHECK(nr_told + 1 == STALLS_PER_WINDOW && limiter.until == 1 + WINDOW_NS);
	CHECK(limiter_next_count(&limiter, &entry) && entry.number == 4 && entry.nr_stalls == 7);
	CHECK(limiter_next_count(&limiter, &entry) && !entry.number);
	CHECK(entry.nr_stalls == 100 - 7 - nr_told && entry.waits.wait_max == 150 * MS);
	CHECK(!limiter_next_count(&limiter, &entry) && !limiter.until);
	CHECK(limiter_admit(&limiter, 0, 150 * MS, 2) == STALLS_PER_WINDOW + 1);
}

static int save(struct keeper *keeper, const char *path, size_t size)
{
	static const char data[300000];
	int error = keeper_save(keeper, path, data, size);

	helper_await(&keeper->helper, 60000, 60000);
	keeper_poll(keeper);
	return error != -EINPROGRESS ? error : keeper->nr_failed ? keeper->error : 0;
}

TEST(the_oldest_captures_make_room)
{
	struct keeper keeper;
	char *paths[3];

	CHECK(keeper_start(&keeper, "no/such", 250000) == -1);
	CHECK_COMPLAINT("--dir needs a folder");
	CHECK(!keeper_start(&keeper, "stalls/", 250000));
	CHECK(!fclose(must(fopen("stalls/stall-19700101T000000Z-000001.data.gz", "w"))));
	for (size_t i = 0; i < 3; i++) {
		paths[i] = keeper_path(&keeper, NS_PER_SECOND, i + 9);
		CHECK(!save(&keeper, paths[i], 100000));
	}
	/* A capture that is saved again does not count twice. */
	CHECK(!save(&keeper, paths[2], 150000));
	CHECK(save(&keeper, paths[0], 250001) == -EFBIG);
	CHECK(!unlink("stalls/stall-19700101T000000Z-000001.data.gz"));
	kill(keeper.helper.pid, SIGKILL);
	CHECK(save(&keeper, paths[0], 10) == -ESRCH);
	CHECK(unlink(paths[0]) && !unlink(paths[1]) && !unlink(paths[2]) && !rmdir("stalls"));
	for (size_t i = 0; i < 3; i++)
		free(paths[i]);
	keeper_stop(&keeper);
}
