// SPDX-License-Identifier: GPL-2.0
/* Checks a reader's struct lockcon_config, and copies in the lists that it points to. */
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "interfaces/dev/config.h"
#include "interfaces/dev/handles.h"
#include "lib/store/key_fields.h"

#define SAMPLING_FLAGS	(LOCKCON_RECORD_HOLDERS | LOCKCON_RECORD_STALLS | LOCKCON_RECORD_WATCH)
#define ALL_FLAGS	(SAMPLING_FLAGS | LOCKCON_RECORD_HOLDS | LOCKCON_RECORD_EVERY_USER_STACK | \
			 LOCKCON_RECORD_BY_LOCK)

static bool is_valid_watch(const struct lockcon_start *start)
{
	return start->config.flags == LOCKCON_RECORD_WATCH &&
	       !(start->config.keys & ~LOCKCON_DETAIL_KEYS) && !start->config.holder_keys &&
	       start->over >= LOCKCON_MIN_OVER && start->over <= LOCKCON_MAX_OVER;
}

bool lockcon_start_is_valid(const struct lockcon_start *start)
{
	const struct lockcon_config *config = &start->config;
	u32 keys = config->keys | config->holder_keys;

	if (start->pad ||
	    ((start->over || config->flags & LOCKCON_RECORD_WATCH) && !is_valid_watch(start)))
		return false;
	if ((config->holder_keys || start->budget || start->worst) &&
	    !(config->flags & SAMPLING_FLAGS))
		return false;
	if (start->budget > LOCKCON_MAX_BUDGET || start->worst > LOCKCON_MAX_WORST)
		return false;
	if (config->flags & LOCKCON_RECORD_EVERY_USER_STACK && !(keys & LOCKCON_KEY_USER_STACK))
		return false;
	if (config->flags & LOCKCON_RECORD_BY_LOCK &&
	    config->flags != (LOCKCON_RECORD_BY_LOCK | LOCKCON_RECORD_STALLS))
		return false;
	/* The hold cache cannot tell processes apart, and only a recording by task skips it. */
	if (config->keys & LOCKCON_KEY_PROCESS && !(config->keys & LOCKCON_KEY_TASK) &&
	    !start->over)
		return false;
	return !(keys & ~LOCKCON_ALL_KEYS) && !(config->flags & ~ALL_FLAGS) && !config->pad &&
	       config->rows <= LOCKCON_MAX_ROWS && !(config->types >> LOCKCON_NR_TYPES) &&
	       config->max_stack <= LOCKCON_MAX_STACK &&
	       !config->max_stack == !(keys & LOCKCON_KEY_STACK) &&
	       !memchr_inv(config->reserved, 0, sizeof(config->reserved));
}

static int copy_set(struct lockcon_set *set, const struct lockcon_array *array, unsigned int max)
{
	u64 *members;

	if (array->nr > max)
		return -E2BIG;
	if (!array->nr)
		return 0;
	members = vmemdup_user(u64_to_user_ptr(array->address), array->nr * sizeof(*members));
	if (IS_ERR(members))
		return PTR_ERR(members);
	*set = (struct lockcon_set){ array->nr, members };
	return 0;
}

static int add_each(struct lockcon_filter *filter, const struct lockcon_array *array,
		    unsigned int max, int (*add)(struct lockcon_filter *filter, u64 member))
{
	struct lockcon_set set = {};
	int err = copy_set(&set, array, max);
	unsigned int i;

	for (i = 0; !err && i < set.nr; i++)
		err = add(filter, set.members[i]);
	kvfree(set.members);
	return err;
}

/* @filter must be all zeroes. Call lockcon_filter_free() even if this fails. */
int lockcon_config_to_filter(struct lockcon_filter *filter, const struct lockcon_config *config,
			     bool hidden)
{
	bool needs_pids = config->target != LOCKCON_TARGET_ALL;
	unsigned int i;
	int err;

	if (config->target > LOCKCON_TARGET_THREADS || needs_pids != !!config->pids.nr)
		return -EINVAL;

	filter->target = config->target;
	filter->filtered = config->cpus.nr || config->locks.nr || config->cgroups.nr;
	err = add_each(filter, &config->pids, LOCKCON_MAX_FILTER, lockcon_filter_add_pid) ?:
	      add_each(filter, &config->cpus, LOCKCON_MAX_CPUS, lockcon_filter_add_cpu) ?:
	      copy_set(&filter->locks, &config->locks, LOCKCON_MAX_FILTER) ?:
	      add_each(filter, &config->cgroups, LOCKCON_MAX_FILTER, lockcon_filter_add_cgroup);
	for (i = 0; i < filter->locks.nr; i++)
		filter->locks.members[i] = lockcon_from_handle(hidden, filter->locks.members[i]);
	return err;
}
