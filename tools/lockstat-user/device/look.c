// SPDX-License-Identifier: GPL-2.0
/*
 * A wait has its sample only once it has ended. A look lists the waits in flight, with their
 * holders, and turns the list into samples of the same kinds.
 */
#include <sys/param.h>
#include <unistd.h>

#include "device/look.h"
#include "model/blocked.h"
#include "util/array.h"
#include "util/clock.h"

/* The list does not say which CPU a task is on. So each rival and each other task gets its own. */
#define NO_CPU		0xffff
#define FIRST_FAKE_CPU	0x8000
/* Half of the wait for a CPU after which the module lists a task as starved. */
#define CONFIRM_US	50000

/* @nr_fake counts the made-up CPUs that have been given out, from FIRST_FAKE_CPU on. */
struct look {
	struct samples *samples;
	__u64 time;
	__u16 nr_fake;
};

static void add(struct look *look, struct lockcon_sample sample)
{
	sample.flags |= SAMPLE_LOOKED;
	sample.from = MIN(sample.from ?: look->time, look->time);
	sample.to = look->time;
	samples_add(look->samples, &sample);
}

static __u32 filter_flags(const struct lockcon_waiter2 *record)
{
	return (record->flags & LOCKCON_WAITER_WANTED ? LOCKCON_SAMPLE_WANTED : 0) |
	       (record->flags & LOCKCON_WAITER_WATCHED ? LOCKCON_SAMPLE_WATCHED : 0);
}

static __u64 start_of(const struct look *look, const struct lockcon_waiter2 *record)
{
	return record->start ?: look->time - MIN(record->time, look->time - 1);
}

static void add_starved(struct look *look, const struct lockcon_waiter2 *record)
{
	__u16 cpu = FIRST_FAKE_CPU + look->nr_fake++ % (NO_CPU - FIRST_FAKE_CPU);

	add(look, (struct lockcon_sample){
		LOCKCON_SAMPLE_QUEUED, cpu, filter_flags(record), start_of(look, record),
		.key = record->key,
	});
	/* That task has the CPU now, but may not have had it before. */
	if (record->flags & LOCKCON_WAITER_HOLDER)
		add(look,
		    (struct lockcon_sample){ LOCKCON_SAMPLE_RUNNING, cpu, .key = record->holder });
}

/* The task that can end a blocked wait takes the place of the waker. */
static void add_waker(struct look *look, const struct lockcon_waiter2 *record)
{
	struct lockcon_sample wake = {
		LOCKCON_SAMPLE_WAKE,
		.flags = LOCKCON_SAMPLE_BLOCKED,
		.from = start_of(look, record),
		.key = record->holder,
	};

	wake.key.lock = record->key.task_start;
	if (record->flags & LOCKCON_WAITER_GUESS)
		wake.flags |= LOCKCON_SAMPLE_GUESS;
	if (record->flags & LOCKCON_WAITER_HOLDER)
		add(look, wake);
}

static void add_owner(struct look *look, const struct lockcon_waiter2 *record)
{
	struct lockcon_sample owner = { LOCKCON_SAMPLE_OWNER, .key = record->holder };

	owner.key.lock = record->key.lock;
	owner.key.type = record->key.type;
	if (record->flags & LOCKCON_WAITER_LIKELY)
		owner.flags |= LOCKCON_SAMPLE_GUESS;
	if (record->flags & LOCKCON_WAITER_READERS)
		owner.flags |= LOCKCON_SAMPLE_READERS;
	if (record->flags & LOCKCON_WAITER_EXITED)
		owner.flags |= LOCKCON_SAMPLE_EXITED | (*owner.key.comm ? LOCKCON_SAMPLE_TAKER : 0);
	if (owner.flags || record->flags & LOCKCON_WAITER_HOLDER)
		add(look, owner);
}

static void add_holder(struct look *look, const struct lockcon_waiter2 *record)
{
	struct lockcon_key2 task = record->holder;

	if (record->flags & LOCKCON_WAITER_BLOCKED)
		add_waker(look, record);
	else
		add_owner(look, record);
	task.caller = 0;
	if (record->flags & LOCKCON_WAITER_STOPPED)
		add(look, (struct lockcon_sample){
				  LOCKCON_SAMPLE_SLEEP,
				  NO_CPU,
				  LOCKCON_SAMPLE_STOPPED,
				  start_of(look, record),
				  .key = task,
			  });
	if (record->flags & LOCKCON_WAITER_RUNNING)
		add(look, (struct lockcon_sample){ LOCKCON_SAMPLE_RUNNING, NO_CPU, .key = task });
	if (record->flags & LOCKCON_WAITER_RUNNABLE)
		add(look,
		    (struct lockcon_sample){ LOCKCON_SAMPLE_QUEUED, NO_CPU - 1, .key = task });
}

static void add_wait(struct look *look, const struct lockcon_waiter2 *record)
{
	__u32 flags = filter_flags(record);

	if (!(record->flags & LOCKCON_WAITER_ENDED))
		flags |= LOCKCON_SAMPLE_ONGOING;
	if (record->flags & LOCKCON_WAITER_IO)
		flags |= LOCKCON_SAMPLE_IO;
	if (record->flags & LOCKCON_WAITER_REFAULT)
		flags |= LOCKCON_SAMPLE_REFAULT;
	if (record->flags & LOCKCON_WAITER_UNREAD)
		flags |= SAMPLE_UNREAD;
	add(look, (struct lockcon_sample){
		LOCKCON_SAMPLE_WAIT, NO_CPU, flags, start_of(look, record), .key = record->key,
	});
}

static void add_row(struct profile *profile, const struct lockcon_waiter2 *wait)
{
	struct row row = {
		.sort = ROW_NOW,
		.key = wait->key,
		.holder = wait->holder,
		.began = read_clock(CLOCK_REALTIME) - wait->time,
		.counts = counts_of_one(wait->time, 0),
	};

	if (wait->flags & LOCKCON_WAITER_BLOCKED)
		row.key.lock = 0;
	if (wait->flags & LOCKCON_WAITER_HOLDER)
		row.flags |= ROW_HAS_HOLDER;
	if (wait->flags & LOCKCON_WAITER_READERS)
		row.flags |= ROW_READERS;
	if (wait->flags & LOCKCON_WAITER_UNTIMED) {
		row.flags |= ROW_UNTIMED;
		row.key.type = 0;
		row.began = 0;
		row.counts = counts_of_one(0, 0);
	}
	row.holder.type = row.key.type;
	profile_add(profile, &row);
}

static int by_time(const void *a, const void *b)
{
	return compare(*(const __u64 *)a, *(const __u64 *)b);
}

/*
 * A wait that has ended has the module's own sample. What an earlier look knew of locks is kept. So
 * is the task that could have ended a wait, which may have timed out since. @starts has the sorted
 * starts of the waits that are still in flight.
 */
static bool outlasts_look(struct lockcon_sample *sample, void *starts)
{
	if (sample->kind == LOCKCON_SAMPLE_OWNER)
		sample->flags &= ~SAMPLE_LOOKED;
	return !(sample->flags & SAMPLE_LOOKED) ||
	       (sample->kind == LOCKCON_SAMPLE_WAKE &&
		!utarray_find((UT_array *)starts, &sample->from, by_time));
}

static void forget_look_before(struct look *look, const struct lockcon_waiter2 *records, int nr)
{
	UT_array *starts = array_of(sizeof(records->start));

	/* The search needs an array that is not empty. */
	utarray_push_back(starts, &look->time);
	for (int i = 0; i < nr; i++)
		utarray_push_back(starts, &records[i].start);
	utarray_sort(starts, by_time);
	samples_keep(look->samples, outlasts_look, starts);
	utarray_free(starts);
}

/*
 * Outside a recording, the module times a wait for a CPU by the scheduler's stamp. From Linux 6.12
 * that can date from the sleep before. So a task is starved only if it still is a moment later.
 */
static int list_confirmed(struct session *session, struct catalog *catalog,
			  struct lockcon_waiter2 **records)
{
	UT_array *starved = array_of(sizeof(__u64));
	int nr = session_waiters(session, catalog, records), kept = 0;

	for (int i = 0; i < nr; i++) {
		if ((*records)[i].flags & LOCKCON_WAITER_STARVED)
			utarray_push_back(starved, &(*records)[i].key.task_start);
	}
	if (utarray_len(starved)) {
		utarray_sort(starved, by_time);
		usleep(CONFIRM_US);
		free(*records);
		nr = session_waiters(session, catalog, records);
	}
	for (int i = 0; i < nr; i++) {
		const struct lockcon_waiter2 *record = &(*records)[i];

		if (!(record->flags & LOCKCON_WAITER_STARVED) ||
		    utarray_find(starved, &record->key.task_start, by_time))
			(*records)[kept++] = *record;
	}
	utarray_free(starved);
	return MIN(nr, kept);
}

/*
 * Replaces the samples of the look before. If @is_whole, no recording is running: the look is then
 * the profile's one instant, and each of its waits gets a row.
 */
int take_look(struct session *session, struct profile *profile, bool is_whole)
{
	struct lockcon_waiter2 *records;
	int nr = is_whole ? list_confirmed(session, &profile->catalog, &records) :
			    session_waiters(session, &profile->catalog, &records);
	struct look look = { &profile->samples, module_time() };

	if (nr >= 0) {
		forget_look_before(&look, records, nr);
		profile->about.looked = look.time;
	}
	if (is_whole)
		add(&look, (struct lockcon_sample){ LOCKCON_SAMPLE_INSTANT });
	for (struct lockcon_waiter2 *record = records; record < records + nr; record++) {
		if (record->flags & LOCKCON_WAITER_STARVED) {
			add_starved(&look, record);
			continue;
		}
		if (record->flags & LOCKCON_WAITER_BLOCKED)
			blocked_classify(&profile->catalog, &record->key,
					 record->flags & LOCKCON_WAITER_IO);
		if (record->flags & LOCKCON_WAITER_UNTIMED)
			record->key.type = BLOCKED_UNTRACKED;
		add_holder(&look, record);
		if (record->flags & LOCKCON_WAITER_LIKELY)
			continue;
		add_wait(&look, record);
		if (is_whole)
			add_row(profile, record);
	}
	free(records);
	return nr < 0 ? -1 : 0;
}
