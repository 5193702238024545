/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TARGET_H
#define LOCKSTAT_TARGET_H

#include "device/cgroups.h"
#include "query/filter.h"

/* What to watch. Each list holds __u64, or is NULL. If nothing is set, the command is watched. */
struct target {
	bool all;
	UT_array *cpus;
	UT_array *pids;
	UT_array *tids;
};

/* Storage for the arrays that a struct lockcon_config points to. */
struct aim {
	__u64 self;
	__u64 locks[LOCKCON_MAX_FILTER];
	__u64 cgroups[LOCKCON_MAX_FILTER];
};

/**
 * struct cgroup_activity - what shows whether any task has been in the cgroups of a filter
 * @has_tasks: one is in them now, or that is not known, or the filter has no cgroups
 * @cpu_time: the microseconds that tasks have run in them
 */
struct cgroup_activity {
	bool has_tasks;
	__u64 cpu_time;
};

static inline bool target_is_set(const struct target *target)
{
	return target->all || target->cpus || target->pids || target->tids;
}

int target_find_names(struct target *target, struct filter *filter);
int target_apply(const struct target *target, const struct filter *filter, struct aim *aim,
		 struct lockcon_config *config);
struct cgroup_activity cgroups_activity(const struct filter *filter);
void target_free(struct target *target);

#endif /* LOCKSTAT_TARGET_H */
