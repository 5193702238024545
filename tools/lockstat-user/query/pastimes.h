/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PASTIMES_H
#define LOCKSTAT_PASTIMES_H

#include "query/findings.h"

#define MAX_PASTIMES	2
#define MAX_PLACES	3

/**
 * struct pastime - what the tasks with one name did while nothing held them up
 * @name: theirs; empty if there are no more such tasks
 * @pid: if there was only one
 * @time: for how long they ran, or slept
 * @places: the calls that they ran or slept in, each with its chief function; largest first
 * @user_stack: the commonest in the first of those places, or NULL
 *
 * A place has a @function or a @call or both, unless it is user space. The names are the catalog's.
 */
struct pastime {
	char name[sizeof(((struct tally_id *)0)->name)];
	__u32 pid;
	__u64 time;
	struct place {
		const char *function;
		const char *call;
		__u64 time;
	} places[MAX_PLACES];
	const struct user_stack *user_stack;
};

void pastimes_of(const struct profile *profile, const struct query *query, enum row_sort sort,
		 struct pastime *pastimes);

#endif /* LOCKSTAT_PASTIMES_H */
