// SPDX-License-Identifier: GPL-2.0
/* Which roots matter, and to whom. Every scene is a run of two seconds. */
#include <string.h>
#include <sys/sysmacros.h>

#include "analysis/analysis.h"
#include "model/blocked.h"
#include "query/findings.h"
#include "scene.h"
#include "test.h"

#define DISK	makedev(8, 0)

static struct lockcon_sample *watched(struct lockcon_sample *sample)
{
	sample->flags |= LOCKCON_SAMPLE_WATCHED;
	return sample;
}

static void runs(char task, __u64 from, __u64 to)
{
	watched(scene_add(LOCKCON_SAMPLE_RUNNING, task, from, to));
}

static struct lockcon_sample *reads(char task, const char *functions, __u64 from, __u64 to)
{
	struct lockcon_sample *wait = blocks(task, functions, from, to);

	wait->flags |= LOCKCON_SAMPLE_LONG;
	wakes(0, wait, "end_io")->value = DISK;
	return (struct lockcon_sample *)utarray_back(profile.samples.all) - 1;
}

static void sleeps_behind(char task, char waker, __u64 from, __u64 to)
{
	struct lockcon_sample *wait = waits(task, BLOCKED_EVENT, 0, from, to);

	wait->flags = LOCKCON_SAMPLE_WATCHED | LOCKCON_SAMPLE_BLOCKED | LOCKCON_SAMPLE_EVENT;
	wakes(waker, wait, "futex_wake");
}

/* As in "io: A 900, B 100; running: C 50", in milliseconds. */
static const char *findings(void)
{
	const struct query query = { .filter.blocked = true };
	static char text[200];
	struct finding *all;
	char *end = text;

	instants(1000, 3000);
	profile.status.duration = 2000 * MS;
	profile.about.flags = LOCKCON_RECORD_STALLS;
	profile.about.keys = LOCKCON_KEY_TASK | LOCKCON_KEY_LOCK;
	analyse(&profile, &(struct analysis){ .activity = true });
	all = findings_of(&profile, &query);
	for_each_finding(finding, all) {
		end += sprintf(end, "%s%s:", end > text ? "; " : "",
			       link_kind_name(finding->root->kind));
		for_each_in_hash(victim, finding->victims) {
			if (victim->matters)
				end += sprintf(end, " %s %llu", victim->id.name,
					       (victim->amount + MS / 2) / MS);
		}
	}
	findings_free(all);
	return text;
}

TEST(a_busy_neighbour_does_not_hide_a_victim)
{
	for (char task = 'C'; task < 'Z'; task++)
		runs(task, 1000, 3000);
	runs('A', 1105, 1205);
	reads('A', "io_schedule read", 1005, 1055);
	reads('A', "io_schedule read", 1305, 1355);
	CHECK_TEXT(findings(), "io: A 100");
}

TEST(one_disk_is_one_finding)
{
	reads('A', "io_schedule read", 1005, 1505);
	reads('B', "wait_on_buffer commit", 1005, 1905);
	reads('A', "folio_wait_writeback sync", 1605, 1805);
	CHECK_TEXT(findings(), "io: B 900 A 700");
}

TEST(a_disk_that_answers_soon_is_no_finding)
{
	for (__u64 time = 1008; time < 3000; time += 10)
		reads('A', "io_schedule read", time, time + 4);
	CHECK_TEXT(findings(), "");
}

TEST(work_that_is_bound_by_a_disk_is_its_victim)
{
	struct links *links = &profile.catalog.links;
	struct link *disk = links_at(links,
				     prepend(links, disk_of(&(struct link){ .device = DISK }), 0));

	stpcpy(disk->device_name, "sda");
	disk->request_time = 8 * MS;
	for (__u64 time = 1008; time < 3000; time += 10)
		reads('A', "io_schedule read", time, time + 8);
	reads('B', "io_schedule read", 1008, 1016);
	CHECK_TEXT(findings(), "io: A 1600");
}

TEST(the_task_that_floods_a_disk_is_not_its_chief_victim)
{
	struct lockcon_sample *usage = scene_add(LOCKCON_SAMPLE_USAGE, 'B', 1500, 1500);
	const struct link disk = { .kind = LINK_IO, .device = DISK };
	struct links *links = &profile.catalog.links;

	usage->key.lock = DISK;
	usage->value = 1 << 30;
	stpcpy(links_at(links, links_add(links, disk))->device_name, "sda");
	reads('A', "io_schedule read", 1005, 1305);
	reads('B', "io_schedule read", 1005, 2905);
	CHECK_TEXT(findings(), "io: A 300 B 1900");
}

TEST(a_sleep_is_lost_only_while_its_waker_is_held_up)
{
	sleeps_behind('A', 'B', 1005, 2905);
	runs('B', 1000, 1500);
	reads('B', "io_schedule sync", 1505, 2305);
	CHECK_TEXT(findings(), "io: B 800 A 800");
}

TEST(an_idle_pool_is_no_victim)
{
	sleeps_behind('A', 'B', 1005, 2905);
	sleeps_behind('B', 'C', 1005, 2805);
	runs('C', 1000, 2000);
	CHECK_TEXT(findings(), "");
}

TEST(a_file_lock_that_timed_out_keeps_the_holder_that_a_look_saw)
{
	struct lockcon_sample *wait = waits('A', BLOCKED_FILE_LOCK, 0, 1005, 2505), copy;
	struct lockcon_sample *signal, *looked;

	wait->flags |= LOCKCON_SAMPLE_BLOCKED | LOCKCON_SAMPLE_LONG;
	copy = *wait;
	signal = wakes(0, &copy, "signal_wake_up_state");
	signal->key.caller = telling_caller(&profile.catalog, &signal->key);
	looked = wakes('B', &copy, "compute");
	looked->flags |= SAMPLE_LOOKED;
	looked->to = 2000 * MS;
	runs('B', 1000, 3000);
	CHECK_TEXT(findings(), "running: A 1500");
}

TEST(a_page_beside_a_refault_is_want_of_memory_too)
{
	struct lockcon_sample *wait = reads('A', "folio_wait_bit_common filemap_fault", 1005, 1205);

	wait->flags |= LOCKCON_SAMPLE_REFAULT;
	wait->key.object = 0x101;
	reads('A', "folio_wait_bit_common filemap_fault", 1305, 1605)->key.object = 0x101;
	reads('B', "folio_wait_bit_common filemap_fault", 1305, 1605)->key.object = 0x201;
	/* A folio that is in use has the same mark while it is locked for a write. */
	reads('C', "folio_lock write_super", 1305, 1455)->flags |= LOCKCON_SAMPLE_REFAULT;
	CHECK_TEXT(findings(), "memory: A 500; io: B 300 C 150");
}
