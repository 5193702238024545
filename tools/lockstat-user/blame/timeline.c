// SPDX-License-Identifier: GPL-2.0
/*
 * Says how any stretch of a task's past was spent, in memory that grows only
 * with the logarithm of that past. Sums over whole segments stay exact. Old
 * segments are merged, and a stretch that starts inside one gets an even share.
 */
#include <string.h>

#include "blame/timeline.h"
#include "util/memory.h"

#define FIRST_ROOM	4
/* A timeline with fewer points than this has no segments merged. */
#define THIN_FROM	256
/* The length of a merged segment is at most its age divided by RESOLUTION. */
#define RESOLUTION	32

void timeline_init(struct timeline *timeline, __u64 origin)
{
	*timeline = (struct timeline){ zalloc(FIRST_ROOM * sizeof(struct point)), 1, FIRST_ROOM };
	timeline->points->time = origin;
}

/* The last point that is not after @time, or else the first. */
static unsigned int point_at(const struct timeline *timeline, __u64 time)
{
	unsigned int low = 0, high = timeline->nr;

	while (high - low > 1) {
		unsigned int middle = (low + high) / 2;

		if (timeline->points[middle].time <= time)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static void forget(struct timeline *timeline, __u64 horizon)
{
	unsigned int first = point_at(timeline, horizon);

	timeline->nr -= first;
	memmove(timeline->points, timeline->points + first, timeline->nr * sizeof(struct point));
}

static void thin(struct timeline *timeline)
{
	struct point *points = timeline->points;
	__u64 now = timeline_end(timeline);
	unsigned int kept = 1;

	for (unsigned int i = 1; i + 1 < timeline->nr; i++) {
		__u64 next = points[i + 1].time;

		if (next - points[kept - 1].time > (now - next) / RESOLUTION)
			points[kept++] = points[i];
	}
	points[kept++] = points[timeline->nr - 1];
	timeline->nr = kept;
}

static void make_room(struct timeline *timeline, __u64 horizon)
{
	forget(timeline, horizon);
	if (timeline->nr >= THIN_FROM)
		thin(timeline);
	if (timeline->nr > timeline->room / 2) {
		timeline->room *= 2;
		timeline->points = must(reallocarray(timeline->points, timeline->room,
						     sizeof(struct point)));
	}
}

/*
 * Appends a segment that ends at @time, with @spent nanoseconds in each state. Points before
 * @horizon may be dropped.
 */
void timeline_extend(struct timeline *timeline, __u64 time, const __u64 *spent, __u64 horizon)
{
	struct point *point;

	if (timeline->nr == timeline->room)
		make_room(timeline, horizon);

	point = &timeline->points[timeline->nr++];
	point->time = time;
	point->mixed = false;
	for (enum state state = 0; state < NR_HOLDER_STATES; state++)
		point->sums[state] = point[-1].sums[state] + spent[state];
}

static struct point interpolate(const struct timeline *timeline, __u64 time)
{
	unsigned int i = point_at(timeline, time);
	const struct point *next = &timeline->points[i + 1];
	struct point point = timeline->points[i];

	if (time <= point.time || i + 1 == timeline->nr)
		return point;
	for (enum state state = 0; state < NR_HOLDER_STATES; state++)
		point.sums[state] += scaled(next->sums[state] - point.sums[state],
					    time - point.time, next->time - point.time);
	return point;
}

/*
 * Sets @spent to the nanoseconds in each state from @from to @to, as far as @timeline covers
 * that range.
 */
void timeline_between(const struct timeline *timeline, __u64 from, __u64 to, __u64 *spent)
{
	struct point first = interpolate(timeline, from), last = interpolate(timeline, to);

	for (enum state state = 0; state < NR_HOLDER_STATES; state++)
		spent[state] = last.sums[state] - first.sums[state];
}

/* Returns @time, or the end of the mixed segment that @time lies inside. */
__u64 timeline_known_from(const struct timeline *timeline, __u64 time)
{
	unsigned int i = point_at(timeline, time);
	const struct point *point = &timeline->points[i];

	return i + 1 < timeline->nr && point[1].mixed && time > point->time ? point[1].time : time;
}

void timeline_free(struct timeline *timeline)
{
	free(timeline->points);
}
