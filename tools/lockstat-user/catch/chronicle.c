// SPDX-License-Identifier: GPL-2.0
/* Analyses all the samples of a watch, one period at a time, into pieces of history. */
#include <sys/param.h>

#include "analysis/analysis.h"
#include "catch/chronicle.h"
#include "history/fold.h"
#include "history/folder.h"
#include "symbols/link_names.h"

/* A wait for a CPU or for an event has its sample only once it has ended. */
#define LAG_NS		(2 * NS_PER_SECOND)
/* No two readings of the clocks give quite the same difference. */
#define JITTER_NS	NS_PER_MS

void chronicle_start(struct chronicle *chronicle, struct watcher *watcher)
{
	chronicle->from = watcher->recorder->profile->about.origin;
	watcher->needed_from = chronicle->from;
	disk_counters_read(&chronicle->disks);
}

/* Periods begin at round times of day. */
static __u64 period_of(__u64 time)
{
	return (in_realtime(time) + JITTER_NS) / PERIOD_NS * PERIOD_NS;
}

static __u64 end_of_period(__u64 time)
{
	return time + (period_of(time) + PERIOD_NS - in_realtime(time));
}

/* When the watch should be read for the next piece, or 0. */
__u64 chronicle_due(const struct chronicle *chronicle)
{
	return chronicle->from ? end_of_period(chronicle->from) + LAG_NS : 0;
}

static void add_requests(struct profile *profile, struct chronicle *chronicle)
{
	struct links *links = &profile->catalog.links;

	time_disks(links, &chronicle->disks);
	disk_counters_read(&chronicle->disks);
	for (__u32 id = 1; id <= links_nr(links); id++) {
		const struct link *disk = links_at(links, id);
		struct row row = { ROW_REQUESTS, .chain = id };

		row.counts.contended = disk->nr_requests;
		row.counts.wait_total = disk->nr_requests * disk->request_time;
		row.counts.wait_spin = scaled(row.counts.wait_total, 100, disk->depth ?: 100);
		if (disk->nr_requests)
			profile_add(profile, &row);
	}
}

/* A limit may have been set or changed since it was first looked up. */
static void rename_limits(struct profile *profile)
{
	struct links *links = &profile->catalog.links;
	__u32 nr = links_nr(links);
	bool *is_done = zalloc(nr + 1);

	for_each_in_hash(entry, profile->entries) {
		__u32 limit = entry->row.sort != ROW_CHAIN ? 0 :
			      prepend(links, limit_of(root_of_chain(links, entry->row.chain)), 0);

		if (!limit || limit > nr || is_done[limit])
			continue;
		rename_limit(&profile->catalog, limit);
		is_done[limit] = true;
	}
	free(is_done);
}

static void add_rows(struct watcher *watcher, struct chronicle *chronicle, __u64 until)
{
	struct profile *profile = watcher->recorder->profile;
	struct row covered = { ROW_COVERED };

	profile->about.flags &= ~LOCKCON_RECORD_WATCH;
	analyse_window(profile, (struct analysis){ .activity = true }, chronicle->from, until);
	recorder_name_links(watcher->recorder);
	details_catch_up(watcher->recorder->details);
	rename_limits(profile);
	add_requests(profile, chronicle);

	covered.counts = counts_of_one(until - chronicle->from, in_realtime(until));
	covered.counts.wait_min = in_realtime(chronicle->from);
	covered.counts.contended = profile->about.nr_instants;
	covered.counts.wait_spin = profile->about.lost_time - chronicle->lost_time;
	covered.counts.failed = profile->about.coarse_time - chronicle->coarse_time;
	chronicle->lost_time = profile->about.lost_time;
	chronicle->coarse_time = profile->about.coarse_time;
	profile_add(profile, &covered);
}

/*
 * Fills an empty @piece with the next period, if the latest look is late enough for that. Otherwise
 * returns false. If @at_once, the time up to that look will do for a period.
 */
bool chronicle_next(struct chronicle *chronicle, struct watcher *watcher, bool at_once,
		    struct profile *piece)
{
	struct recorder *recorder = watcher->recorder;
	struct profile *profile = recorder->profile;
	const struct about about = profile->about;
	__u64 until = MIN(end_of_period(chronicle->from), about.looked);
	__u32 nr_links;

	if (!chronicle->from || until <= chronicle->from ||
	    (!at_once && about.looked + JITTER_NS < chronicle_due(chronicle)))
		return false;
	watcher_name_locks(watcher);
	nr_links = links_nr(&profile->catalog.links);
	profile->stamp = period_of(chronicle->from);
	add_rows(watcher, chronicle, until);
	fold(piece, profile, ALL_TIME, PERIOD_NS);
	piece->about.began = profile->stamp;

	/* The links of the stalls that are open must not be crowded out. */
	links_truncate(&profile->catalog.links, nr_links);
	recorder->nr_links_named = MIN(recorder->nr_links_named, nr_links);
	profile_drop_rows(profile);
	profile->stamp = 0;
	profile->about = about;
	chronicle->from = until;
	watcher->needed_from = until;
	return true;
}

void chronicle_free(struct chronicle *chronicle)
{
	disk_counters_free(&chronicle->disks);
}
