/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_WORST_H
#define LOCKSTAT_WORST_H

#include "model/profile.h"

/**
 * struct worst - the longest waits so far
 * @depth: how many are kept in each bucket
 * @keys: what tells buckets apart besides the type: all that a report may filter by
 * @buckets: NULL at first
 * @nr: how many waits are in them, at most MAX_WORST_ROWS
 * @floor: waits shorter than this are not kept; 0 at first
 */
struct worst {
	size_t depth;
	__u32 keys;
	struct bucket *buckets;
	size_t nr;
	__u64 floor;
};

void worst_offer(struct worst *worst, const struct row *row);
void worst_move(struct worst *worst, struct profile *profile);

#endif /* LOCKSTAT_WORST_H */
