// SPDX-License-Identifier: GPL-2.0
/* Spreads the watched tasks' time over a time axis, by finding and by task. */
#include <string.h>
#include <sys/param.h>

#include "query/timeline.h"

/* With fewer instants in a bucket, a chart would show little but chance. */
#define INSTANTS_PER_BUCKET	4
/* The workers of one pool must leave room for whoever holds them up. */
#define LANES_PER_NAME		6
/* A task that is in no finding is ranked by this part of its time. */
#define BYSTANDER_DISCOUNT	1000

struct visitor {
	const struct profile *profile;
	const struct stalls *stalls;
	slice_fn *visit;
	void *context;
	__u8 *series_by_chain;	/* plus 1, or 0 until it is known */
};

static enum series series_of(const struct visitor *visitor, __u32 chain)
{
	const struct finding *found;
	enum series series = 0;

	if (visitor->series_by_chain[chain])
		return visitor->series_by_chain[chain] - 1;
	found = finding_of_chain(visitor->stalls->findings, &visitor->profile->catalog, chain);
	if (!found || !found->rank)
		series = SERIES_OTHER;
	while (series < SERIES_OTHER && (found = found->hh.prev))
		series++;
	visitor->series_by_chain[chain] = series + 1;
	return series;
}

static void visit_if_wanted(const struct visitor *visitor, const struct slice *slice)
{
	const struct catalog *catalog = &visitor->profile->catalog;
	const struct query *query = &visitor->stalls->query;
	const struct row row = row_of_slice(slice);

	if (!is_of_watched(&row, query, catalog))
		return;
	if (!slice->chain)
		visitor->visit(slice, SERIES_RUNNING, visitor->context);
	else if (is_in_findings(&row, query, catalog))
		visitor->visit(slice, series_of(visitor, slice->chain), visitor->context);
}

/* Visits the slices that @stalls selects. A profile that has none has one for each row. */
void visit_slices(const struct profile *profile, const struct stalls *stalls, slice_fn *visit,
		  void *context)
{
	const struct visitor visitor = {
		profile, stalls, visit, context, zalloc(links_nr(&profile->catalog.links) + 1),
	};

	for (size_t i = 0; profile->slices && i < utarray_len(profile->slices); i++)
		visit_if_wanted(&visitor, _utarray_eltptr(profile->slices, i));
	for_each_in_hash(entry, profile->slices ? NULL : profile->entries) {
		const struct row *row = &entry->row;

		if (row->sort == ROW_RUNNING || (row->sort == ROW_CHAIN && row->chain))
			visit_if_wanted(&visitor, &(struct slice){
				row->began, row->began + profile->about.interval,
				row->counts.wait_total, row->chain, .key = row->key,
			});
	}
	free(visitor.series_by_chain);
}

/* One for the whole of @profile. It has no buckets if the profile has no times. */
struct axis axis_of(const struct profile *profile)
{
	const struct about *about = &profile->about;
	__u64 duration = profile->status.duration, interval = about->interval;
	struct axis axis = { about->began };

	if (duration && profile->slices) {
		axis.nr = MIN(about->nr_instants / INSTANTS_PER_BUCKET + 1, MAX_BUCKETS);
		axis.width = howmany(duration, axis.nr);
	} else if (duration && interval) {
		axis.from -= profile->window.source == HISTORY ? axis.from % interval : 0;
		duration += about->began - axis.from;
		axis.width = interval * howmany(howmany(duration, interval), MAX_BUCKETS);
		axis.nr = howmany(duration, axis.width);
	}
	return axis;
}

/* Divides @time evenly over @span, and adds the part of it that is in @within. */
static void spread(struct buckets *buckets, struct axis axis, struct span span, __u64 time,
		   struct span within)
{
	__u64 length = MAX(span.until - span.from, 1), from = MAX(span.from, within.from);
	__u64 until = MIN(span.from + length, within.until), end;

	for (; from < until; from = end) {
		size_t i = (from - axis.from) / axis.width;

		end = MIN(axis.from + (i + 1) * axis.width, until);
		buckets->at[i] += scaled(time, end - from, length);
	}
}

struct filling {
	struct timeline *timeline;
	struct span within;
	struct tally *ranks;
};

static void rank_tasks(const struct slice *slice, enum series series, void *context)
{
	struct filling *filling = context;
	struct tally *task = tally_at(&filling->ranks, id_of_task(&slice->key));

	task->pid = slice->key.pid;
	task->active += slice->time;
	task->amount += slice->time / (series < SERIES_OTHER ? 1 : BYSTANDER_DISCOUNT);
	if (series < SERIES_OTHER && *slice->holder.comm)
		tally_at(&filling->ranks, id_of_task(&slice->holder))->amount += slice->time;
}

/* A holder that was not watched has no slices of its own. */
static void choose_lanes(struct timeline *timeline, const struct tally *ranks)
{
	for_each_in_hash(task, ranks) {
		size_t nr_alike = 0;

		for (size_t i = 0; i < timeline->nr_lanes; i++)
			nr_alike += !strcmp(timeline->lanes[i].id.name, task->id.name);
		if (timeline->nr_lanes == MAX_LANES || !task->active || nr_alike == LANES_PER_NAME)
			continue;
		timeline->lanes[timeline->nr_lanes].id = task->id;
		timeline->lanes[timeline->nr_lanes++].pid = task->pid;
	}
}

static void fill(const struct slice *slice, enum series series, void *context)
{
	const struct filling *filling = context;
	struct timeline *timeline = filling->timeline;
	const struct span span = { slice->from, slice->until };
	const struct tally_id id = id_of_task(&slice->key);

	spread(&timeline->all.series[series], timeline->axis, span, slice->time, filling->within);
	for (struct lane *lane = timeline->lanes; lane < timeline->lanes + timeline->nr_lanes;
	     lane++) {
		if (!memcmp(&lane->id, &id, sizeof(id)))
			spread(&lane->series[series], timeline->axis, span, slice->time,
			       filling->within);
	}
}

/* The caller frees the timeline. */
struct timeline *timeline_of(const struct profile *profile, const struct stalls *stalls,
			     struct axis axis)
{
	const struct span run = { profile->about.began,
				  profile->about.began + profile->status.duration };
	struct timeline *timeline = zalloc(sizeof(*timeline));
	struct filling filling = { timeline, { axis.from, axis.from + axis.nr * axis.width } };

	timeline->axis = axis;
	if (profile->window.source != HISTORY) {
		spread(&timeline->watched, axis, run, run.until - run.from, filling.within);
		filling.within.from = MAX(filling.within.from, run.from);
	}
	for_each_in_hash(entry, profile->entries) {
		const struct row *row = &entry->row;

		if (row->sort == ROW_COVERED)
			spread(&timeline->watched, axis,
			       (struct span){ row->began, row->began + profile->about.interval },
			       row->counts.wait_total, filling.within);
	}
	visit_slices(profile, stalls, rank_tasks, &filling);
	tallies_sort(&filling.ranks);
	choose_lanes(timeline, filling.ranks);
	tallies_free(&filling.ranks);
	visit_slices(profile, stalls, fill, &filling);
	return timeline;
}
