/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PIVOT_H
#define LOCKSTAT_PIVOT_H

#include <stdbool.h>

#include "model/names.h"
#include "model/profile.h"
#include "query/columns.h"
#include "query/filter.h"

/* What lines can be told apart by, in the order in which they are printed. */
enum dimension {
	BY_LOCK,
	BY_CALLER,
	BY_TASK,
	NR_DIMENSIONS
};

#define for_each_dimension(each, set)				\
	for (enum dimension each = 0; each < NR_DIMENSIONS; each++)	\
		if ((set) & 1U << each)

/**
 * struct query - the question that a report answers
 * @dimensions: what a line is about, a bit for each
 * @merge_locks: locks of one name are one
 * @max_stack: lines are also told apart by this many frames of their stack
 * @filter: which waits
 * @sort: largest first
 * @max_lines: how many
 */
struct query {
	unsigned int dimensions;
	bool merge_locks;
	unsigned int max_stack;
	struct filter filter;
	const struct column *sort;
	size_t max_lines;
};

/**
 * struct label - what a line is about in one dimension
 * @lead: a type, an address or a pid
 * @name: may hold any bytes, so a printer must escape it
 * @kind: of a lock
 */
struct label {
	struct name lead;
	char *name;
	struct name kind;
};

/* @frames is a list of names that ends in NULL. */
struct line {
	struct label labels[NR_DIMENSIONS];
	char **frames;
	struct lockcon_counts counts;
};

struct table {
	struct line *lines;
	size_t nr;
};

/**
 * struct report - a profile as one query sees it, ready to print
 * @dimensions: as in the query
 * @has_stacks: the query asked for them
 * @finished: the waits that ended, sorted and cut as the query asks
 * @waiting: all those still in flight, longest first
 * @locks: the sum of the finished waits for locks, before the cut
 * @grace: and of those for grace periods
 * @unmatched_lock: one that the query asks for, and that nobody waited for
 * @nr_overflowed: finished waits that found the kernel's table full
 * @nr_foreign: as in the profile
 * @status: as in the profile
 */
struct report {
	unsigned int dimensions;
	bool has_stacks;
	struct table finished;
	struct table waiting;
	struct lockcon_counts locks;
	struct lockcon_counts grace;
	const char *unmatched_lock;
	__u64 nr_overflowed;
	__u64 nr_foreign;
	struct lockcon_status status;
};

__u32 query_keys(const struct query *query);
void pivot(const struct profile *profile, const struct query *query, struct report *report);
void report_free(struct report *report);

#endif /* LOCKSTAT_PIVOT_H */
