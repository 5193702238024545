/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_VIEW_H
#define LOCKSTAT_VIEW_H

#include "query/query.h"

#define DEFAULT_MAX_STACK	8
#define DEFAULT_WORST		10
#define MAX_WORST		1000

/* The options that choose what a report is about, in the order of their names in view.c. */
enum view_flag {
	VIEW_LOCK,
	VIEW_COMBINE,
	VIEW_TASK,
	VIEW_CGROUP,
	VIEW_STACKS,
	VIEW_OWNER,
	VIEW_PAIRS,
	VIEW_WORST,
	VIEW_HOLD,
	VIEW_WAITING,
	/* Not views, but some views cannot have them. */
	VIEW_STACK_FILTER,
	VIEW_KEY,
	NR_VIEW_FLAGS
};

#define VIEW(name) (1U << VIEW_##name)

int view_apply(unsigned int flags, unsigned int max_stack, struct query *query,
	       struct column_list *list);

#endif /* LOCKSTAT_VIEW_H */
