// SPDX-License-Identifier: GPL-2.0
/*
 * Notices say exactly who waited and for how long. A look, which is the list that "waiting" takes,
 * says why. The module asks for one as soon as a wait is half as long as the threshold, so that a
 * wait which barely passes the threshold has a chain too.
 *
 * Names are kept only while they are needed. The catalog is emptied whenever no stall has been
 * open for a while, and in any case once it is full.
 */
#include <sys/param.h>

#include "util/array.h"
#include "util/clock.h"
#include "watch/watcher.h"

#define BATCH		256
#define MAX_BATCHES	32
#define MAX_NAMES	16384
/* A stall's first entry waits this long for the other victims, and for a short stall's end. */
#define GATHER_NS	(250 * NS_PER_MS)
#define CALM_NS		NS_PER_SECOND
/* A look reads every task's stack, so those on suspicion get at most 1/20 of a CPU. */
#define PAUSE_FACTOR	19

/* A wait that is half as long as the threshold has sent its user stack, and may yet pass. */
static void keep_names(struct watcher *watcher)
{
	watcher->forget = module_time() + watcher->details->session->over / 2 +
			  CALM_NS;
}

/* Rows are the namer's evidence. */
static void name_and_drop_rows(struct watcher *watcher)
{
	name_locks(watcher->namer, watcher->profile);
	profile_drop_rows(watcher->profile);
}

static void add_row(struct watcher *watcher, const struct lockcon_key2 *key, __u64 time)
{
	const struct row row = { ROW_WAITS, .key = *key, .counts = counts_of_one(time, 0) };

	if (key->lock && !is_blocked(key->type))
		profile_add(watcher->profile, &row);
}

int watcher_look(struct watcher *watcher)
{
	__u64 began = module_time(), used = read_clock(CLOCK_THREAD_CPUTIME_ID);
	struct catalog *catalog = &watcher->profile->catalog;
	struct lockcon_waiter2 *waiters;
	struct snapshot look;
	int nr = session_waiters(watcher->details->session, catalog, &waiters);

	/* If the look fails, the stall only lacks its chain. */
	watcher->next_look = began + (read_clock(CLOCK_THREAD_CPUTIME_ID) - used) * PAUSE_FACTOR;
	keep_names(watcher);
	if (nr < 0) {
		free(waiters);
		return 0;
	}
	snapshot_init(&look, catalog, waiters, nr);
	for (int i = 0; i < nr; i++) {
		if (!(waiters[i].flags & LOCKCON_WAITER_LIKELY))
			add_row(watcher, &waiters[i].key, waiters[i].time);
	}
	watcher->recheck = incidents_take_look(&watcher->incidents, &look, began) ?
			   began + CALM_NS : 0;
	if (details_fetch(watcher->details))
		return -1;
	name_and_drop_rows(watcher);
	return 0;
}

static int fetch_notices(struct watcher *watcher, UT_array *all)
{
	struct catalog *catalog = &watcher->profile->catalog;
	struct lockcon_notice notices[BATCH];
	int nr = BATCH;

	for (int i = 0; nr == BATCH && i < MAX_BATCHES; i++) {
		nr = session_notices(watcher->details->session, catalog, notices, BATCH);
		for (struct lockcon_notice *notice = notices; notice < notices + nr; notice++) {
			if (notice->what == LOCKCON_NOTICE_MISSED) {
				watcher->nr_missed += notice->flags;
				watcher->recheck = watcher->recheck ?:
						   module_time() + CALM_NS;
			}
			if (notice->what >= LOCKCON_NOTICE_MISSED)
				continue;
			if (notice->flags & LOCKCON_WAITER_BLOCKED)
				blocked_classify(catalog, &notice->key,
						 notice->flags & LOCKCON_WAITER_IO);
			utarray_push_back(all, notice);
		}
	}
	return nr < 0 ? -1 : 0;
}

static void take_notices(struct watcher *watcher, const UT_array *notices,
			 enum lockcon_notice_type what)
{
	for_each_in_array(const struct lockcon_notice, notice, notices) {
		struct incident *incident = notice->what == what ?
					    incidents_take(&watcher->incidents, notice) : NULL;

		if (incident && !incident->number && !incident->due)
			incident->due = module_time() + GATHER_NS;
	}
}

/* A wait that is in flight and has no chain would be taken for a stall of its own. */
static bool needs_look(const struct watcher *watcher, const UT_array *notices)
{
	__u64 now = module_time();

	if (now < MIN(watcher->next_look, watcher->incidents.looked + GATHER_NS))
		return false;
	for_each_in_array(const struct lockcon_notice, notice, notices) {
		if (notice->what == LOCKCON_NOTICE_PASSED &&
		    notice->start > watcher->incidents.looked)
			return true;
	}
	return now >= watcher->next_look;
}

/* For when the device is readable. */
int watcher_read(struct watcher *watcher, bool may_look)
{
	UT_array *notices = array_of(sizeof(struct lockcon_notice));
	int status = fetch_notices(watcher, notices);

	if (!status && may_look && needs_look(watcher, notices))
		status = watcher_look(watcher);
	status = status ?: details_fetch(watcher->details);

	/* -L PATH needs the mount points now. */
	if (utarray_len(notices) && filter_has_path(&watcher->incidents.filter))
		details_catch_up(watcher->details);
	for_each_in_array(const struct lockcon_notice, notice, notices)
		add_row(watcher, &notice->key, notice->time);
	name_and_drop_rows(watcher);

	take_notices(watcher, notices, LOCKCON_NOTICE_PASSED);
	take_notices(watcher, notices, LOCKCON_NOTICE_ENDED);
	take_notices(watcher, notices, LOCKCON_NOTICE_WAKER);
	utarray_free(notices);
	keep_names(watcher);
	return status;
}

bool watcher_is_full(const struct watcher *watcher)
{
	const struct catalog *catalog = &watcher->profile->catalog;

	return HASH_COUNT(catalog->stacks) + HASH_COUNT(catalog->locks) +
	       HASH_COUNT(catalog->cgroups) + HASH_COUNT(catalog->objects.by_id) +
	       user_stacks_nr_copies(&catalog->user_stacks) + links_nr(&catalog->links) > MAX_NAMES;
}

/* The stalls that are open lose their names. */
int watcher_empty(struct watcher *watcher)
{
	incidents_forget_names(&watcher->incidents);
	namer_forget_answers(watcher->namer);
	catalog_free(&watcher->profile->catalog);
	watcher->profile->catalog = (struct catalog){};
	return session_forget(watcher->details->session);
}

static bool needs_names(const struct incidents *incidents)
{
	const struct incident *incident = incidents->open;

	while (incident && incident->nameless)
		incident = incident->next;
	return incident;
}

/* Does what is due at @recheck or at @forget. */
int watcher_tick(struct watcher *watcher)
{
	__u64 now = module_time();

	if (watcher->recheck && now >= watcher->recheck) {
		watcher->recheck = 0;
		return watcher_look(watcher);
	}
	if (!watcher->forget || now < watcher->forget)
		return 0;
	watcher->forget = 0;
	return needs_names(&watcher->incidents) ? session_forget(watcher->details->session) :
						  watcher_empty(watcher);
}
