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

static int add_pid(struct lockcon_scope *scope, u64 nr)
{
	enum pid_type type = scope->target == LOCKCON_TARGET_THREADS ? PIDTYPE_PID : PIDTYPE_TGID;
	struct task_struct *task;
	struct pid *pid;

	rcu_read_lock();
	task = nr <= PID_MAX_LIMIT ? pid_task(find_vpid(nr), PIDTYPE_PID) : NULL;
	pid = task ? get_task_pid(task, type) : NULL;
	rcu_read_unlock();
	if (!pid)
		return -ESRCH;
	scope->pids[scope->nr_pids++] = pid;
	return 0;
}

static int add_cpu(struct lockcon_scope *scope, u64 cpu)
{
	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return -ENODEV;
	scope->cpus = scope->cpus ?: kzalloc(cpumask_size(), GFP_KERNEL);
	if (!scope->cpus)
		return -ENOMEM;
	cpumask_set_cpu(cpu, scope->cpus);
	return 0;
}

static int add_each(struct lockcon_scope *scope, const struct lockcon_array *array,
		    unsigned int max, int (*add)(struct lockcon_scope *scope, u64 member))
{
	struct lockcon_set set = {};
	int err = copy_set(&set, array, max);
	unsigned int i;

	for (i = 0; !err && i < set.nr; i++)
		err = add(scope, set.members[i]);
	kvfree(set.members);
	return err;
}

/* @scope is all zeroes, and is to be freed whatever comes of this. */
int lockcon_scope_init(struct lockcon_scope *scope, const struct lockcon_config *config,
		       bool veiled)
{
	bool needs_pids = config->target != LOCKCON_TARGET_ALL;
	unsigned int i;
	int err;

	if (config->target > LOCKCON_TARGET_THREADS || needs_pids != !!config->pids.nr)
		return -EINVAL;

	scope->target = config->target;
	scope->filtered = config->cpus.nr || config->locks.nr || config->cgroups.nr;
	err = add_each(scope, &config->pids, LOCKCON_MAX_FILTER, add_pid) ?:
	      add_each(scope, &config->cpus, LOCKCON_MAX_CPUS, add_cpu) ?:
	      copy_set(&scope->locks, &config->locks, LOCKCON_MAX_FILTER) ?:
	      copy_set(&scope->cgroups, &config->cgroups, LOCKCON_MAX_FILTER);
	for (i = 0; i < scope->locks.nr; i++)
		scope->locks.members[i] = lockcon_unveil(veiled, scope->locks.members[i]);
	return err;
}

void lockcon_scope_free(struct lockcon_scope *scope)
{
	while (scope->nr_pids)
		put_pid(scope->pids[--scope->nr_pids]);
	kfree(scope->cpus);
	kvfree(scope->locks.members);
	kvfree(scope->cgroups.members);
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
bool lockcon_scope_passes(const struct lockcon_scope *scope, enum lockcon_context context,
			  unsigned long lock, unsigned int cpu, struct task_struct *task)
{
	if (scope->cpus && !cpumask_test_cpu(cpu, scope->cpus))
		return false;
	if (scope->locks.nr && !in_set(&scope->locks, lock))
		return false;
	return !scope->cgroups.nr ||
	       (context == LOCKCON_CONTEXT_TASK && in_cgroups(&scope->cgroups, task));
}
