/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PAST_H
#define LOCKSTAT_PAST_H

#include <linux/types.h>

/* In nanoseconds, about 131 us. */
#define LEAST_GRAIN	(128 * 1024ULL)

/* What was true from @from until before @until. Each past gives its own meaning to the rest. */
struct stretch {
	__u64 from;
	__u64 until;
	__u64 value;
	__u64 detail;
};

/* Stretches that do not overlap, in order of time. All zeroes when empty. */
struct past {
	struct stretch *at;
	unsigned int nr;
	unsigned int room;
};

/* The present, and the start of the oldest wait in flight, before which nothing is asked about. */
struct window {
	__u64 now;
	__u64 horizon;
};

__u64 grain_of(__u64 length);
__u64 next_instant(__u64 time, __u64 now, __u64 least_grain);
void past_add(struct past *past, struct stretch stretch, const struct window *window);
const struct stretch *past_at(const struct past *past, __u64 instant, __u64 *until);
void past_free(struct past *past);

/* How many multiples of @grain there are from @from until before @until. */
static inline __u64 instants_between(__u64 from, __u64 until, __u64 grain)
{
	return (until + grain - 1) / grain - (from + grain - 1) / grain;
}

#endif /* LOCKSTAT_PAST_H */
