// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "interfaces/dev/handles.h"
#include "sinks/recording/filter.h"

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

static bool in_set(const struct lockcon_set *set, u64 value)
{
	unsigned int i;

	for (i = 0; i < set->nr; i++)
		if (set->members[i] == value)
			return true;
	return false;
}

static int add_pid(struct lockcon_filter *filter, u64 nr)
{
	enum pid_type type = filter->target == LOCKCON_TARGET_THREADS ? PIDTYPE_PID : PIDTYPE_TGID;
	struct task_struct *task;
	struct pid *pid;

	rcu_read_lock();
	task = nr <= PID_MAX_LIMIT ? pid_task(find_vpid(nr), PIDTYPE_PID) : NULL;
	pid = task ? get_task_pid(task, type) : NULL;
	rcu_read_unlock();
	if (!pid)
		return -ESRCH;
	filter->pids[filter->nr_pids++] = pid;
	return 0;
}

static int add_cpu(struct lockcon_filter *filter, u64 cpu)
{
	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return -ENODEV;
	filter->cpus = filter->cpus ?: kzalloc(cpumask_size(), GFP_KERNEL);
	if (!filter->cpus)
		return -ENOMEM;
	cpumask_set_cpu(cpu, filter->cpus);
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

/* @filter is all zeroes, and is to be freed whatever comes of this. */
int lockcon_filter_init(struct lockcon_filter *filter, const struct lockcon_config *config,
			bool hidden)
{
	bool needs_pids = config->target != LOCKCON_TARGET_ALL;
	unsigned int i;
	int err;

	if (config->target > LOCKCON_TARGET_THREADS || needs_pids != !!config->pids.nr)
		return -EINVAL;

	filter->target = config->target;
	filter->filtered = config->cpus.nr || config->locks.nr || config->cgroups.nr;
	err = add_each(filter, &config->pids, LOCKCON_MAX_FILTER, add_pid) ?:
	      add_each(filter, &config->cpus, LOCKCON_MAX_CPUS, add_cpu) ?:
	      copy_set(&filter->locks, &config->locks, LOCKCON_MAX_FILTER) ?:
	      copy_set(&filter->cgroups, &config->cgroups, LOCKCON_MAX_FILTER);
	for (i = 0; i < filter->locks.nr; i++)
		filter->locks.members[i] = lockcon_from_handle(hidden, filter->locks.members[i]);
	return err;
}

void lockcon_filter_free(struct lockcon_filter *filter)
{
	while (filter->nr_pids)
		put_pid(filter->pids[--filter->nr_pids]);
	kfree(filter->cpus);
	kvfree(filter->locks.members);
	kvfree(filter->cgroups.members);
}

static bool in_cgroups(const struct lockcon_set *set, struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	struct cgroup *cgroup = task_dfl_cgroup(task);
	int level;

	for (level = min(cgroup->level, LOCKCON_MAX_ANCESTORS); level >= 0; level--)
		if (in_set(set, cgroup_id(cgroup_ancestor(cgroup, level))))
			return true;
#endif
	return false;
}

/* Applies the filters besides the pids. */
bool lockcon_filter_passes(const struct lockcon_filter *filter, enum lockcon_context context,
			   unsigned long lock, unsigned int cpu, struct task_struct *task)
{
	if (filter->cpus && !cpumask_test_cpu(cpu, filter->cpus))
		return false;
	if (filter->locks.nr && !in_set(&filter->locks, lock))
		return false;
	return !filter->cgroups.nr ||
	       (context == LOCKCON_CONTEXT_TASK && in_cgroups(&filter->cgroups, task));
}
