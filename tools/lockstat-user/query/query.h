/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_QUERY_H
#define LOCKSTAT_QUERY_H

#include "query/columns.h"
#include "query/filter.h"

/* What lines can be told apart by, in the order in which they are printed. */
enum dimension {
	BY_LOCK,
	BY_CALLER,
	BY_TASK,
	BY_CGROUP,
	BY_HOLDER_CALLER,
	BY_HOLDER_TASK,
	BY_HOLDER_CGROUP,
	NR_DIMENSIONS
};

enum party {
	WAITER,
	HOLDER,
	NR_PARTIES
};

#define DIMENSION(name)		(1U << BY_##name)
#define WAITER_DIMENSIONS	(DIMENSION(CALLER) | DIMENSION(TASK) | DIMENSION(CGROUP))
#define ALL_DIMENSIONS		((1U << NR_DIMENSIONS) - 1)
/* Turns the waiter's dimensions into the holder's. */
#define HOLDER_SHIFT		(BY_HOLDER_CALLER - BY_CALLER)

#define for_each_dimension(each, set)				\
	for (enum dimension each = 0; each < NR_DIMENSIONS; each++)	\
		if ((set) & 1U << each)

#define for_each_party(each) for (enum party each = 0; each < NR_PARTIES; each++)

/**
 * struct query - the question that a report answers
 * @rows: the sort that it is about. Holds come with their waits.
 * @dimensions: what a line is about, a bit for each
 * @merge_locks: locks of one name are one
 * @merge_tasks: and so are tasks
 * @by_process: the threads of one process are one
 * @full_names: locks go by those, and not by the names that programs rely on
 * @objects: the lines of locks are to have their full names and their objects
 * @calls: those of waiters and holders are to have their calls, and any user stacks
 * @lengths: percentiles are wanted
 * @histograms: and those too
 * @in_flight: waits that have not ended count too, with their lengths so far
 * @past_wrappers: a caller is the first function on its stack that means something
 * @max_stack: lines are also told apart by this many frames of each party's stack
 * @by_user_stack: and by each party's user stack
 * @filter: which waits
 * @from: only those of the intervals from this time of day
 * @until: and before this one, unless it is 0
 * @sort: largest first
 * @max_lines: how many
 */
struct query {
	enum row_sort rows;
	unsigned int dimensions;
	bool merge_locks;
	bool merge_tasks;
	bool by_process;
	bool full_names;
	bool objects;
	bool calls;
	bool lengths;
	bool histograms;
	bool in_flight;
	bool past_wrappers;
	unsigned int max_stack[NR_PARTIES];
	bool by_user_stack[NR_PARTIES];
	struct filter filter;
	__u64 from;
	__u64 until;
	const struct column *sort;
	size_t max_lines;
};

/* Returns @party's dimensions, shifted to the bit positions of the waiter's. */
static inline unsigned int dimensions_of(const struct query *query, enum party party)
{
	return query->dimensions >> party * HOLDER_SHIFT & WAITER_DIMENSIONS;
}

static inline bool has_calls(const struct query *query, enum party party)
{
	return query->by_user_stack[party] || (query->calls && dimensions_of(query, party));
}

bool query_needs_waiters(const struct query *query);

struct lockcon_config query_config(const struct query *query);

#endif /* LOCKSTAT_QUERY_H */
