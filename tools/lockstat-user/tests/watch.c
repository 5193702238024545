// SPDX-License-Identifier: GPL-2.0
/* How catch groups waits into stalls, limits its entries and bounds its folder. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "workers/keeper.h"
#include "scene.h"
#include "test.h"
#include "catch/describe.h"
#include "catch/limiter.h"

#define MUTEX	LOCKCON_TYPE_MUTEX
#define ONGOING	(SAMPLE_LOOKED | LOCKCON_SAMPLE_ONGOING)

static struct incidents incidents = { &profile, .filter.blocked = true, .over = 100 * MS };

static struct incident *incident_of(char task)
{
	for_each_in_hash(victim, incidents.victims) {
		if (victim->wait.key.pid == (__u32)task)
			return victim->incident;
	}
	return NULL;
}

static __u64 update(__u64 looked)
{
	profile.about.looked = looked * MS;
	return incidents_update(&incidents) / MS;
}

static const char *chain_in_entry(char task)
{
	return chain_text(incident_of(task)->victims->chain);
}

TEST(waits_with_one_root_are_one_stall)
{
	instants(1000, 1200);
	for (char task = 'A'; task <= 'C'; task++) {
		waits(task, MUTEX, task, 1000, 1150);
		owns(task == 'C' ? 'Y' : 'X', MUTEX, task, 0, 1000, 1150);
	}
	waits('D', MUTEX, 'A', 1100, 1150);
	update(1200);
	CHECK(incident_of('A') == incident_of('B') && incident_of('A') != incident_of('C'));
	CHECK(!incident_of('D') && incident_nr_waits(incident_of('A')) == 2);
	update(1300);
	CHECK(incident_nr_waits(incident_of('A')) == 2);
}

TEST(one_slow_disk_is_one_stall_and_a_hang_on_another_hides_nothing)
{
	instants(1000, 1400);
	blocks('H', "io_schedule read", 1000, 1400)->flags |= ONGOING | LOCKCON_SAMPLE_IO;
	wakes(0, blocks('A', "io_schedule read", 1100, 1300), "end_io")->value = 8;
	wakes(0, blocks('B', "folio_wait_writeback sync", 1100, 1300), "end_io")->value = 8;
	wakes(0, blocks('C', "io_schedule read", 1100, 1300), "end_io")->value = 9;
	update(1400);
	CHECK(incident_of('A') == incident_of('B') && incident_of('A') != incident_of('C'));
	CHECK(incident_of('H') != incident_of('A') && incident_of('H') != incident_of('C'));
}

TEST(a_wait_that_ends_leaves_a_hang_that_it_had_looked_like)
{
	instants(1000, 1600);
	blocks('H', "io_schedule read", 1000, 1400)->flags |= ONGOING | LOCKCON_SAMPLE_IO;
	blocks('A', "io_schedule read", 1200, 1400)->flags |= ONGOING | LOCKCON_SAMPLE_IO;
	update(1400);
	CHECK(incident_of('A') == incident_of('H'));
	blocks('H', "io_schedule read", 1000, 1600)->flags |= ONGOING | LOCKCON_SAMPLE_IO;
	wakes(0, blocks('A', "io_schedule read", 1200, 1500), "end_io")->value = 8;
	update(1600);
	CHECK(incident_of('A') != incident_of('H') && incident_nr_waits(incident_of('H')) == 1);
}

TEST(stalls_become_one_when_they_prove_to_have_one_root)
{
	instants(1000, 1600);
	blocks('A', "io_schedule read", 1000, 1200)->flags |= ONGOING | LOCKCON_SAMPLE_IO;
	update(1200);
	wakes(0, blocks('B', "folio_wait_writeback sync", 1300, 1500), "end_io")->value = 8;
	wakes(0, blocks('A', "io_schedule read", 1000, 1300), "end_io")->value = 8;
	update(1600);
	CHECK(incident_of('A') == incident_of('B') && incident_of('A')->ended.contended == 2);
}

TEST(an_ended_wait_has_the_chain_that_lasted_longest)
{
	instants(1000, 1500);
	waits('A', MUTEX, 1, 1000, 1500);
	owns('X', MUTEX, 1, 0, 1000, 1100);
	owns('Y', MUTEX, 1, 0, 1100, 1400);
	owns('Z', MUTEX, 1, 0, 1400, 1500);
	update(1500);
	CHECK_TEXT(chain_in_entry('A'), "holder:Y asleep");
}

TEST(a_short_wait_with_a_longer_chain_does_not_replace_the_root)
{
	struct entry entry;

	instants(1000, 2000);
	waits('A', MUTEX, 1, 1000, 1700);
	owns('X', MUTEX, 1, 0, 1000, 1700);
	waits('B', MUTEX, 1, 1800, 1910);
	owns('Y', MUTEX, 1, 0, 1800, 1910);
	wakes(0, blocks('Y', "io_schedule read", 1800, 1910), "end_io")->value = 8;
	update(2000);
	CHECK(incident_of('A') == incident_of('B'));
	incident_describe(incident_of('A'), &profile.catalog, 0, 2000 * MS, &entry);
	CHECK(entry.length == 700 * MS && entry.chain[entry.nr_steps - 1].kind == LINK_ASLEEP);
	entry_free(&entry);
}

TEST(a_wait_whose_end_was_missed_does_not_go_on_for_ever)
{
	waits('A', MUTEX, 1, 1000, 1200)->flags |= ONGOING;
	CHECK(!update(1200) && incident_of('A')->nr_waiting);
	CHECK(update(1300) == 2300 && incident_of('A')->nr_waiting);
	CHECK(!update(2300) && !incident_of('A')->nr_waiting && incident_of('A')->end_missed);
}

TEST(a_stall_outlives_its_names_and_keeps_few_of_its_waits)
{
	struct incident *incident;
	struct entry entry;

	waits('A', MUTEX, 1, 1000, 1100)->flags |= ONGOING;
	for (int i = 1; i < 5000; i++)
		waits('B', MUTEX, 1, 1000, 1100)->key.task_start = 1000 + i;
	update(1100);
	incident = incident_of('A');
	CHECK(HASH_COUNT(incidents.victims) == MAX_ENDED_VICTIMS + 1);

	incidents_forget_names(&incidents);
	samples_free(&profile.samples);
	waits('C', MUTEX, 1, 1000, 1200);
	waits('A', MUTEX, 1, 1000, 1900);
	update(1900);
	CHECK(incident_of('C') != incident);
	incident_describe(incident, &profile.catalog, 0, 2000 * MS, &entry);
	CHECK(entry.event == ENTRY_ENDED && entry.waits.contended == 5000 && !entry.nr_steps);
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
			CHECK(nr_told == 1 && limiter_admit(&limiter, 0, 300 * MS, 1) == 2);
	}
	CHECK(nr_told + 1 == STALLS_PER_WINDOW && limiter.until == 1 + WINDOW_NS);
	CHECK(limiter_next_count(&limiter, WINDOW_NS, &entry) && !entry.number);
	CHECK(entry.nr_stalls == 100 - 9 - nr_told && entry.waits.wait_max == 150 * MS);
	CHECK(!limiter_next_count(&limiter, WINDOW_NS, &entry));
	CHECK(limiter_next_count(&limiter, ~0ULL, &entry) && entry.number == 2 &&
	      entry.nr_stalls == 9);
	CHECK(!limiter_next_count(&limiter, ~0ULL, &entry) && !limiter.until);
	CHECK(limiter_admit(&limiter, 0, 150 * MS, 2) == STALLS_PER_WINDOW + 1);
}

TEST(a_program_that_waits_all_day_gets_one_entry)
{
	const struct lockcon_counts waits = counts_of_one(150 * MS, 0);
	struct limiter limiter = {};
	__u64 nr_told = 0, now;
	struct entry entry;

	for (now = WINDOW_NS; now <= 1440 * WINDOW_NS; now += WINDOW_NS) {
		if (limiter_admit(&limiter, 7, 150 * MS, now))
			nr_told++;
		else
			limiter_leave_out(&limiter, 7, &waits, now);
		CHECK(!limiter_next_count(&limiter, now, &entry));
	}
	CHECK(nr_told == 1);
	CHECK(limiter_next_count(&limiter, now + REPEAT_NS, &entry) && entry.nr_stalls == 1439);
}

TEST(short_sleeps_at_a_limit_are_one_stall_and_other_short_sleeps_are_none)
{
	instants(1000, 1500);
	for (__u64 time = 1000; time < 1500; time += 10) {
		blocks('A', "io_schedule_timeout balance_dirty_pages write", time - 4, time + 4);
		wakes(0, blocks('B', "io_schedule read", time - 4, time + 4), "end_io")->value = 8;
	}
	blocks('C', "io_schedule_timeout balance_dirty_pages write", 1096, 1104);
	update(1500);
	CHECK(!incident_of('B') && !incident_of('C') && incident_nr_waits(incident_of('A')) == 1);
	CHECK_TEXT(chain_in_entry('A'), "dirty_limit");
	update(2600);
	CHECK(!incident_of('A')->nr_waiting && !incident_of('A')->end_missed);
	CHECK(incident_of('A')->ended.wait_max == 498 * MS);
}

TEST(thrashing_is_a_stall_though_few_of_its_pages_are_marked)
{
	instants(1000, 1500);
	for (__u64 time = 1000; time < 1500; time += 10) {
		struct lockcon_sample *wait = blocks('A', "folio_lock filemap_fault", time - 4,
						     time + 4);

		wait->flags |= time == 1200 ? LOCKCON_SAMPLE_REFAULT : 0;
		wakes(0, wait, "end_io")->value = 8;
	}
	update(1500);
	CHECK(incident_of('A') && !strcmp(chain_in_entry('A'), "memory"));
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
