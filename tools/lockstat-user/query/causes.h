/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_CAUSES_H
#define LOCKSTAT_CAUSES_H

#include "query/pivot.h"
#include "query/step.h"

#define MAX_CAUSES	3
#define MAX_FUNCTIONS	3

/**
 * struct cause - a node of the tree of one stall's chains
 * @step: what the chains through this node have in common
 * @time: how much of the stall those chains stand for, in nanoseconds
 * @reclaim: the part of @time for which the task was reclaiming memory
 * @compaction: and compacting memory
 * @functions: where a running task spent the most of @time; the unused ones have no name
 * @causes: the chief nodes that come next, largest first
 * @nr_causes: how many; 0 for a root
 */
struct cause {
	struct step step;
	__u64 time;
	__u64 reclaim;
	__u64 compaction;
	struct {
		const char *name;
		__u64 time;
	} functions[MAX_FUNCTIONS];
	struct cause *causes;
	size_t nr_causes;
};

/**
 * struct chief_root - the root with the most time, over all the branches that lead to it
 * @root: its node in the largest of those branches
 * @before: the node before that one
 * @time: of all those branches
 * @guess: some link on the way to @root is a guess
 */
struct chief_root {
	const struct cause *root;
	const struct cause *before;
	__u64 time;
	bool guess;
};

struct chief_root chief_root_of(const struct cause *top);
void causes_of(const struct catalog *catalog, const UT_array *rows, bool from_waits,
	       struct cause *top);
void cause_free(struct cause *cause);

#endif /* LOCKSTAT_CAUSES_H */
