/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TRENDS_H
#define LOCKSTAT_TRENDS_H

#include <stdio.h>

#include "query/timeline.h"

#define TREND_CELLS	30
#define CELL_NS		(2 * NS_PER_SECOND)

/**
 * struct trends - the findings of the last minute, for top; all zeroes at first
 * @all: by their identities, the largest first
 * @from: the time of the first cell
 * @watched: nanoseconds in each cell
 */
struct trends {
	struct trend *all;
	__u64 from;
	__u64 watched[TREND_CELLS];
};

void trends_add(struct trends *trends, const struct profile *profile, const struct stalls *stalls);
void trends_print(FILE *out, const struct trends *trends, size_t max);
void trends_free(struct trends *trends);

#endif /* LOCKSTAT_TRENDS_H */
