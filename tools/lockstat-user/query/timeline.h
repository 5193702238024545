/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TIMELINE_H
#define LOCKSTAT_TIMELINE_H

#include "model/slice.h"
#include "query/stalls.h"

#define MAX_BUCKETS	360
#define MAX_LANES	16

/* The findings that matter are the first series, in their order. */
enum series { SERIES_OTHER = MAX_FINDINGS, SERIES_RUNNING, NR_SERIES };

/* @nr buckets of @width nanoseconds each, from a time of day on. */
struct axis {
	__u64 from;
	__u64 width;
	size_t nr;
};

/* Nanoseconds in each bucket of an axis. */
struct buckets {
	__u64 at[MAX_BUCKETS];
};

/* The time of one task, or in a history of the tasks of one name. */
struct lane {
	struct tally_id id;
	__u32 pid;
	struct buckets series[NR_SERIES];
};

/**
 * struct timeline - the watched tasks' time along an axis
 * @axis: as it was asked for
 * @watched: how much of each bucket is on record
 * @all: the time of all the tasks
 * @lanes: that of the chief victims and holders
 * @nr_lanes: how many those are
 */
struct timeline {
	struct axis axis;
	struct buckets watched;
	struct lane all;
	struct lane lanes[MAX_LANES];
	size_t nr_lanes;
};

typedef void slice_fn(const struct slice *slice, enum series series, void *context);

void visit_slices(const struct profile *profile, const struct stalls *stalls, slice_fn *visit,
		  void *context);
struct axis axis_of(const struct profile *profile);
struct timeline *timeline_of(const struct profile *profile, const struct stalls *stalls,
			     struct axis axis);

#endif /* LOCKSTAT_TIMELINE_H */
