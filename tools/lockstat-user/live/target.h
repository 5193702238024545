/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TARGET_H
#define LOCKSTAT_TARGET_H

#include "live/cgroups.h"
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

static inline bool target_is_set(const struct target *target)
{
	return target->all || target->cpus || target->pids || target->tids;
}

int target_apply(const struct target *target, const struct filter *filter, struct aim *aim,
		 struct lockcon_config *config);
void target_free(struct target *target);

#endif /* LOCKSTAT_TARGET_H */
