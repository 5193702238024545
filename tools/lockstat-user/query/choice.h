/* SPDX-License-Identifier: GPL-2.0 */
/* Checks a name that a user has typed against the processes or the cgroups that there are. */
#ifndef LOCKSTAT_CHOICE_H
#define LOCKSTAT_CHOICE_H

#include "model/profile.h"
#include "query/filter.h"

/**
 * struct choice - set @item, @where and @is_process, and zero the rest
 * @item: the name of a process, or an item of a filter by cgroup
 * @where: as in "is running", for messages
 * @is_process: which of those @item is
 * @has_match: some process or cgroup has that name
 * @names: all that the user may have meant
 */
struct choice {
	const char *item;
	const char *where;
	bool is_process;
	bool has_match;
	struct offered *names;
};

bool is_plain_path(const char *item);
bool choice_offer(struct choice *choice, const char *name);
int choice_conclude(struct choice *choice);
int choose_in_profile(const struct profile *profile, struct filter *filter, UT_array *pids,
		      bool must_match);

#endif /* LOCKSTAT_CHOICE_H */
