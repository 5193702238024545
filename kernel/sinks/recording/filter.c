// SPDX-License-Identifier: GPL-2.0
/* Decides whose events a recording wants; see filter.h. */
#include <linux/cgroup.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "sinks/recording/filter.h"

static bool in_set(const struct lockcon_set *set, u64 value)
{
	unsigned int i;

	for (i = 0; i < set->nr; i++)
		if (set->members[i] == value)
			return true;
	return false;
}

/* @nr is in the current task's pid namespace. The caller adds LOCKCON_MAX_FILTER at most. */
int lockcon_filter_add_pid(struct lockcon_filter *filter, u64 nr)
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

int lockcon_filter_add_cpu(struct lockcon_filter *filter, u64 cpu)
{
	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return -ENODEV;
	filter->cpus = filter->cpus ?: kzalloc(cpumask_size(), GFP_KERNEL);
	if (!filter->cpus)
		return -ENOMEM;
	cpumask_set_cpu(cpu, filter->cpus);
	return 0;
}

#ifdef CONFIG_CGROUPS

/* A cgroup of version 2 is never renamed, and its name lasts as long as the cgroup does. */
static const char *name_of(const struct cgroup *cgroup)
{
	return (__force const char *)cgroup->kn->name;
}

/* The caller holds @cgroup, which holds its ancestors. */
static char *copy_names(struct cgroup *cgroup)
{
	size_t size = 1, length;
	char *names, *end;
	int level;

	for (level = cgroup->level; level; level--)
		size += strlen(name_of(cgroup_ancestor(cgroup, level))) + 1;
	names = kmalloc(size, GFP_KERNEL | __GFP_NOWARN);
	for (end = names, level = cgroup->level; names && level; level--, end += length) {
		const char *name = name_of(cgroup_ancestor(cgroup, level));

		length = strlen(name) + 1;
		memcpy(end, name, length);
	}
	return names;
}

static int find_names(struct lockcon_wanted_cgroup *wanted)
{
	struct cgroup *cgroup = cgroup_get_from_id(wanted->id);

	if (IS_ERR(cgroup))
		return 0;
	/* The probes' loops must be short. */
	wanted->level = cgroup->level;
	if (wanted->level <= LOCKCON_MAX_ANCESTORS)
		wanted->names = copy_names(cgroup);
	cgroup_put(cgroup);
	return wanted->names || wanted->level > LOCKCON_MAX_ANCESTORS ? 0 : -ENOMEM;
}

static bool is_within(struct cgroup *cgroup, const struct lockcon_wanted_cgroup *wanted)
{
	const char *name = wanted->names;
	int level;

	if (!name) {
		for (level = min(cgroup->level, LOCKCON_MAX_ANCESTORS); level >= 0; level--)
			if (cgroup_id(cgroup_ancestor(cgroup, level)) == wanted->id)
				return true;
		return false;
	}
	if (cgroup->level < wanted->level)
		return false;
	for (level = wanted->level; level; level--, name += strlen(name) + 1)
		if (strcmp(name_of(cgroup_ancestor(cgroup, level)), name))
			return false;
	return true;
}

/* A cgroup is freed only after a grace period, and holds its ancestors. */
static bool in_cgroups(const struct lockcon_filter *filter, struct task_struct *task)
{
	struct cgroup *cgroup = task_dfl_cgroup(task);
	unsigned int i;

	for (i = 0; i < filter->nr_cgroups; i++)
		if (is_within(cgroup, &filter->cgroups[i]))
			return true;
	return false;
}

#else

static int find_names(struct lockcon_wanted_cgroup *wanted)
{
	return 0;
}

static bool in_cgroups(const struct lockcon_filter *filter, struct task_struct *task)
{
	return false;
}

#endif

/* The caller adds LOCKCON_MAX_FILTER at most. */
int lockcon_filter_add_cgroup(struct lockcon_filter *filter, u64 id)
{
	filter->cgroups = filter->cgroups ?:
			  kcalloc(LOCKCON_MAX_FILTER, sizeof(*filter->cgroups), GFP_KERNEL);
	if (!filter->cgroups)
		return -ENOMEM;
	filter->cgroups[filter->nr_cgroups].id = id;
	return find_names(&filter->cgroups[filter->nr_cgroups++]);
}

void lockcon_filter_leave_out_current(struct lockcon_filter *filter)
{
	filter->reader = get_task_pid(current, PIDTYPE_TGID);
	filter->filtered = true;
}

/*
 * The @pids are in the current task's namespace. One that names no task is passed over. The probes
 * only compare the pointers, so a recording that is running can be given new helpers.
 */
void lockcon_filter_leave_out_helpers(struct lockcon_filter *filter, const u32 *pids)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(filter->helpers); i++) {
		struct pid *new = pids[i] <= PID_MAX_LIMIT ? find_get_pid(pids[i]) : NULL;

		put_pid(xchg(&filter->helpers[i], new));
		if (new)
			WRITE_ONCE(filter->filtered, true);
	}
}

void lockcon_filter_free(struct lockcon_filter *filter)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(filter->helpers); i++)
		put_pid(filter->helpers[i]);
	put_pid(filter->reader);
	while (filter->nr_pids)
		put_pid(filter->pids[--filter->nr_pids]);
	kfree(filter->cpus);
	kvfree(filter->locks.members);
	while (filter->nr_cgroups)
		kfree(filter->cgroups[--filter->nr_cgroups].names);
	kfree(filter->cgroups);
}

/* The task's signal_struct lasts as long as its task_struct. */
static bool works_for_reader(const struct lockcon_filter *filter, struct task_struct *task)
{
	/* The pointers are only compared, so it does not matter if an exit is clearing them. */
	const struct pid *process = data_race(task_tgid(task));
	const struct pid *session = data_race(task_session(task));	/* likewise */
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(filter->helpers); i++) {
		const struct pid *helper = READ_ONCE(filter->helpers[i]);

		if (helper && (helper == process || helper == session))
			return true;
	}
	return process && process == filter->reader;
}

static bool passes_any_lock(const struct lockcon_filter *filter, enum lockcon_context context,
			    unsigned int cpu, struct task_struct *task)
{
	if (filter->cpus && !cpumask_test_cpu(cpu, filter->cpus))
		return false;
	if (context != LOCKCON_CONTEXT_TASK)
		return !filter->nr_cgroups;
	if (works_for_reader(filter, task))
		return false;
	return !filter->nr_cgroups || in_cgroups(filter, task);
}

/* Applies the filters besides the pids. */
bool lockcon_filter_passes(const struct lockcon_filter *filter, enum lockcon_context context,
			   unsigned long lock, unsigned int cpu, struct task_struct *task)
{
	return (!filter->locks.nr || in_set(&filter->locks, lock)) &&
	       passes_any_lock(filter, context, cpu, task);
}

/* Whether @task passes all the filters that are not about a lock. Needs RCU. */
bool lockcon_filter_watches(const struct lockcon_filter *filter, struct task_struct *task)
{
	return passes_any_lock(filter, LOCKCON_CONTEXT_TASK, task_cpu(task), task) &&
	       (filter->target == LOCKCON_TARGET_ALL || lockcon_filter_has_task(filter, task));
}
