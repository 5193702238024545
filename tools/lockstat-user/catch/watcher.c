// SPDX-License-Identifier: GPL-2.0
/*
 * The module wakes the reader once a wait has passed the threshold, and when its buffers are
 * half full. The reader then looks at the waits in flight, and fetches the samples. It also
 * fetches them every few seconds, for the series of short waits. It keeps those of the last
 * seconds, and of the stalls that are open.
 *
 * The catalog is emptied once it is full, at a time when no stall is open if there is such a time.
 */
#include <sys/param.h>

#include "catch/watcher.h"
#include "model/blocked.h"
#include "symbols/link_names.h"
#include "util/clock.h"

#define MAX_NAMES	16384
#define MAX_KEPT	50000	/* samples */
/* A stall's first entry waits for the other victims, and for a short stall's end. */
#define GATHER_NS	(250 * NS_PER_MS)
#define SHORT_NS	NS_PER_SECOND
#define FETCH_EVERY_NS	(5 * NS_PER_SECOND)
/* The module's store of stacks only grows, until every reader has let go of it. */
#define FORGET_EVERY_NS	(60 * NS_PER_SECOND)
/* A look reads every task's stack, so the reads get at most 1/20 of a CPU, or four a second. */
#define PAUSE_FACTOR	19
#define LEAST_PAUSE_NS	(20 * NS_PER_MS)

/* The namer tells a lock's name from the rows of its waits. */
void watcher_name_locks(struct watcher *watcher)
{
	struct profile *profile = watcher->recorder->profile;

	for_each_sample(sample, &profile->samples) {
		const struct lock *lock =
			sample->kind == LOCKCON_SAMPLE_WAIT && !is_blocked(sample->key.type) ?
			catalog_lock(&profile->catalog, &sample->key) : NULL;

		if (lock && !lock->has_all_names)
			profile_add(profile, &(struct row){
				ROW_WAITS, .key = sample->key,
				.counts = counts_of_one(length_of(sample), 0),
			});
	}
	name_locks(watcher->namer, profile);
	profile_drop_rows(profile);
}

/* A wait that has not yet woken the reader is about as long as the threshold, at most. */
static void forget_old_samples(struct watcher *watcher, __u64 now)
{
	struct samples *samples = &watcher->recorder->profile->samples;
	__u64 before = now - MIN(watcher->incidents.over + SHORT_NS, now);

	for (const struct incident *open = watcher->incidents.open; open; open = open->next)
		before = MIN(before, open->began);
	before -= MIN(LEAD_NS, before);
	samples_forget_before(samples, MIN(before, watcher->needed_from ?: before));
	if (samples_nr(samples) > MAX_KEPT)
		samples_thin(samples, MAX_KEPT);
	samples->max = ~0U;
	watcher->fetch = now + FETCH_EVERY_NS;
	watcher->forget = watcher->forget ?: now + FORGET_EVERY_NS;
}

/* The recording has just started. */
void watcher_start(struct watcher *watcher)
{
	watcher->incidents.kept_from = watcher->recorder->profile->about.origin;
	watcher->fetch = module_time() + FETCH_EVERY_NS;
	/* No long wait may be thinned away before it is taken in. The rings bound one read. */
	watcher->recorder->profile->samples.max = ~0U;
}

/* Takes in all that has happened. */
int watcher_read(struct watcher *watcher)
{
	__u64 used = read_clock(CLOCK_THREAD_CPUTIME_ID), now;
	struct recorder *recorder = watcher->recorder;

	if (recorder_look(recorder))
		return -1;
	if (incidents_are_behind(&watcher->incidents)) {
		/* -L PATH needs the mount points now. */
		if (filter_has_path(&watcher->incidents.filter))
			details_catch_up(recorder->details);
		watcher_name_locks(watcher);
	}
	watcher->recheck = incidents_update(&watcher->incidents);
	recorder_name_links(recorder);

	now = module_time();
	if (watcher->incidents.open)
		recorder_time_disks(recorder, true);
	for (struct incident *open = watcher->incidents.open; open; open = open->next) {
		if (!open->due && open->victims)
			rename_limit(&recorder->profile->catalog, open->victims->chain);
		open->due = open->due ?: MAX(now + GATHER_NS, open->began + SHORT_NS);
	}
	forget_old_samples(watcher, now);
	used = read_clock(CLOCK_THREAD_CPUTIME_ID) - used;
	watcher->next_read = now + MIN(MAX(used * PAUSE_FACTOR, LEAST_PAUSE_NS), GATHER_NS);
	if (watcher->recheck)
		watcher->recheck = MAX(watcher->recheck, watcher->next_read);
	return 0;
}

bool watcher_is_full(const struct watcher *watcher)
{
	const struct catalog *catalog = &watcher->recorder->profile->catalog;

	return HASH_COUNT(catalog->stacks) + HASH_COUNT(catalog->locks) +
	       HASH_COUNT(catalog->cgroups) + HASH_COUNT(catalog->objects.by_id) +
	       user_stacks_nr_copies(&catalog->user_stacks) + links_nr(&catalog->links) >
	       (watcher->incidents.open ? MAX_NAMES : MAX_NAMES / 2);
}

/* The stalls that are open lose their names. */
int watcher_empty(struct watcher *watcher)
{
	struct recorder *recorder = watcher->recorder;

	incidents_forget_names(&watcher->incidents);
	namer_forget_answers(watcher->namer);
	samples_free(&recorder->profile->samples);
	catalog_free(&recorder->profile->catalog);
	recorder->profile->catalog = (struct catalog){};
	recorder->nr_links_named = 0;
	return session_forget(recorder->session);
}

/* A look reads every task's stack, so none is taken unless the samples call for one. */
static int fetch(struct watcher *watcher, __u64 now)
{
	if (recorder_drain_samples(watcher->recorder))
		return -1;
	if (incidents_are_behind(&watcher->incidents))
		return watcher_read(watcher);
	forget_old_samples(watcher, now);
	return 0;
}

/* Does what is due at @recheck, at @fetch or at @forget. */
int watcher_tick(struct watcher *watcher)
{
	__u64 now = module_time();

	if (watcher->recheck && now >= watcher->recheck)
		return watcher_read(watcher);
	if (now >= watcher->fetch && fetch(watcher, now))
		return -1;
	if (!watcher->forget || now < watcher->forget)
		return 0;
	watcher->forget = 0;
	return session_forget(watcher->recorder->session);
}
