/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TIMELINE_H
#define LOCKSTAT_TIMELINE_H

#include "model/row.h"

/* The cumulative nanoseconds in each state, up to @time. If @mixed, their order is not known. */
struct point {
	__u64 time;
	__u64 sums[NR_HOLDER_STATES];
	bool mixed;
};

/* The history of a task's states. It always has at least one point. */
struct timeline {
	struct point *points;
	unsigned int nr;
	unsigned int room;
};

void timeline_init(struct timeline *timeline, __u64 origin);
void timeline_extend(struct timeline *timeline, __u64 time, const __u64 *spent, __u64 horizon);
void timeline_between(const struct timeline *timeline, __u64 from, __u64 to, __u64 *spent);
__u64 timeline_known_from(const struct timeline *timeline, __u64 time);
void timeline_free(struct timeline *timeline);

static inline __u64 timeline_end(const struct timeline *timeline)
{
	return timeline->points[timeline->nr - 1].time;
}

/* Says that the states of the last segment came in an order that is not known. */
static inline void timeline_mix(struct timeline *timeline)
{
	timeline->points[timeline->nr - 1].mixed = true;
}

/* Takes back the last timeline_extend(). */
static inline void timeline_retract(struct timeline *timeline)
{
	timeline->nr--;
}

#endif /* LOCKSTAT_TIMELINE_H */
