/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PIVOT_H
#define LOCKSTAT_PIVOT_H

#include <stdbool.h>

#include "columns.h"
#include "names.h"
#include "profile.h"

enum view {
	VIEW_CALLER,
	VIEW_LOCK,
	VIEW_TASK,
};

/* The question that a report answers. */
struct query {
	enum view view;
	const struct column *sort;
	size_t max_lines;
};

/* What tells one line from another. Fields that the view ignores are zero. */
struct subject {
	bool overflow;
	__u8 context;
	__u32 pid;
	__u64 task_start;
	__u64 address;
	struct name type;
};

/* @name may hold any bytes, so a printer must escape it. */
struct line {
	struct subject subject;
	struct lockcon_counts counts;
	char *name;
};

struct table {
	struct line *lines;
	size_t nr;
};

/**
 * struct report - a profile as one query sees it, ready to print
 * @view: what the lines are about
 * @finished: the waits that ended, sorted and cut as the query asks
 * @waiting: all those still in flight, longest first
 * @nr_overflowed: finished waits that found the kernel's table full
 * @nr_foreign: as in the profile
 * @status: as in the profile
 */
struct report {
	enum view view;
	struct table finished;
	struct table waiting;
	__u64 nr_overflowed;
	__u64 nr_foreign;
	struct lockcon_status status;
};

__u32 view_keys(enum view view);
int pivot(const struct profile *profile, const struct query *query, struct report *report);
void report_free(struct report *report);

#endif /* LOCKSTAT_PIVOT_H */
