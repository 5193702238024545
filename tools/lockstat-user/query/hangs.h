/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_HANGS_H
#define LOCKSTAT_HANGS_H

#include "model/profile.h"
#include "query/query.h"
#include "query/step.h"

/**
 * struct hang - a root of the waits in flight, or some like waits under one
 * @hh: only while the trees are built
 * @id: likewise
 * @step: the root, or the waits
 * @writer: the writer that the waits are queued behind, if its kind is not 0
 * @holder: likewise the holder of their lock; for a root, the task that the root is about
 * @waits: the number of the waits, and their lengths so far
 * @longest: the longest wait here or below
 * @below: the first of the waits that this holds up, longest first
 * @next: its next sibling
 */
struct hang {
	UT_hash_handle hh;
	__u32 id;
	struct step step;
	struct step writer;
	struct step holder;
	struct lockcon_counts waits;
	__u64 longest;
	struct hang *below;
	struct hang *next;
};

struct hang *hangs_of(const struct profile *profile, const struct query *query);
void hangs_free(struct hang *first);

#endif /* LOCKSTAT_HANGS_H */
