// SPDX-License-Identifier: GPL-2.0
/*
 * The module wakes the reader once a wait has passed the threshold, and when its buffers are
 * half full. The reader then looks at the waits in flight, and fetches the samples. It keeps
 * those of the last seconds, and of the stalls that are open.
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
/* A stall's first entry waits this long for the other victims, and for a short stall's end. */
#define GATHER_NS	(250 * NS_PER_MS)
#define CALM_NS		NS_PER_SECOND
/* A look reads every task's stack, so the reads get at most 1/20 of a CPU, or four a second. */
#define PAUSE_FACTOR	19
#define LEAST_PAUSE_NS	(20 * NS_PER_MS)

/* The namer tells a lock's name from the rows of its waits. */
static void name_awaited_locks(struct watcher *watcher)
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
	__u64 before = now - MIN(watcher->incidents.over + CALM_NS, now);

	for (const struct incident *open = watcher->incidents.open; open; open = open->next)
		before = MIN(before, open->began);
	samples_forget_before(&watcher->recorder->profile->samples, before);
}

/* Takes in all that has happened. */
int watcher_read(struct watcher *watcher)
{
	__u64 used = read_clock(CLOCK_THREAD_CPUTIME_ID), now;
	struct recorder *recorder = watcher->recorder;

	/* No long wait may be thinned away before it is taken in. The rings bound one read. */
	recorder->profile->samples.max = ~0U;
	if (recorder_look(recorder))
		return -1;
	if (incidents_are_behind(&watcher->incidents)) {
		/* -L PATH needs the mount points now. */
		if (filter_has_path(&watcher->incidents.filter))
			details_catch_up(recorder->details);
		name_awaited_locks(watcher);
	}
	watcher->recheck = incidents_update(&watcher->incidents);
	recorder_name_links(recorder);

	now = module_time();
	if (watcher->incidents.open)
		recorder_time_disks(recorder, true);
	for (struct incident *open = watcher->incidents.open; open; open = open->next) {
		if (!open->due && open->victims)
			rename_limit(&recorder->profile->catalog, open->victims->chain);
		open->due = open->due ?: now + GATHER_NS;
	}
	forget_old_samples(watcher, now);
	if (samples_nr(&recorder->profile->samples) > MAX_KEPT)
		samples_thin(&recorder->profile->samples, MAX_KEPT);
	used = read_clock(CLOCK_THREAD_CPUTIME_ID) - used;
	watcher->next_read = now + MIN(MAX(used * PAUSE_FACTOR, LEAST_PAUSE_NS), GATHER_NS);
	if (watcher->recheck)
		watcher->recheck = MAX(watcher->recheck, watcher->next_read);
	watcher->forget = now + CALM_NS;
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

/* Does what is due at @recheck or at @forget. */
int watcher_tick(struct watcher *watcher)
{
	__u64 now = module_time();

	if (watcher->recheck && now >= watcher->recheck)
		return watcher_read(watcher);
	if (!watcher->forget || now < watcher->forget)
		return 0;
	watcher->forget = 0;
	return session_forget(watcher->recorder->session);
}
