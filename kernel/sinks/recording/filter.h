/* SPDX-License-Identifier: GPL-2.0 */
/* Whose events a recording wants. A filter of zeroes passes everything. */
#ifndef LOCKCON_SINKS_RECORDING_FILTER_H
#define LOCKCON_SINKS_RECORDING_FILTER_H

#include <linux/cpumask.h>
#include <linux/sched/signal.h>

#include "core/loss.h"
#include "core/wait.h"

struct lockcon_set {
	unsigned int nr;
	u64 *members;
};

/**
 * struct lockcon_wanted_cgroup - a cgroup, and any that is later made at the same path
 * @id: the cgroup's
 * @level: its depth below the root
 * @names: its name and those of its ancestors, in that order, each with a NUL. NULL if the cgroup
 *	   is gone, too deep, or outside the reader's cgroup namespace. Then only @id is compared.
 *
 * systemd removes a service's cgroup at each restart, and the new cgroup has another id.
 */
struct lockcon_wanted_cgroup {
	u64 id;
	int level;
	const char *names;
};

/**
 * struct lockcon_filter - as in struct lockcon_config
 * @target: what @pids stand for
 * @nr_pids: how many of those there are
 * @pids: held
 * @filtered: one of the below is set
 * @reader: a process whose waits are left out, or NULL; held
 * @helpers: the same for the processes that work for the reader
 * @cpus: or NULL
 * @locks: by address
 * @nr_cgroups: how many of the next there are
 * @cgroups: each with those below it
 */
struct lockcon_filter {
	enum lockcon_target target;
	unsigned int nr_pids;
	struct pid *pids[LOCKCON_MAX_FILTER];
	bool filtered;
	struct pid *reader;
	struct pid *helpers[LOCKCON_MAX_HELPERS];
	struct cpumask *cpus;
	struct lockcon_set locks;
	unsigned int nr_cgroups;
	struct lockcon_wanted_cgroup *cgroups;
};

int lockcon_filter_add_pid(struct lockcon_filter *filter, u64 nr);
int lockcon_filter_add_cpu(struct lockcon_filter *filter, u64 cpu);
int lockcon_filter_add_cgroup(struct lockcon_filter *filter, u64 id);
void lockcon_filter_leave_out_current(struct lockcon_filter *filter);
void lockcon_filter_leave_out_helpers(struct lockcon_filter *filter, const u32 *pids);
bool lockcon_filter_watches(const struct lockcon_filter *filter, struct task_struct *task);
void lockcon_filter_free(struct lockcon_filter *filter);
bool lockcon_filter_passes(const struct lockcon_filter *filter, enum lockcon_context context,
			   unsigned long lock, unsigned int cpu, struct task_struct *task);

static __always_inline bool lockcon_filter_names(const struct lockcon_filter *filter,
						 const struct pid *pid)
{
	unsigned int i = 0;

	do {
		if (filter->pids[i] == pid)
			return true;
	} while (++i < filter->nr_pids);
	return false;
}

/* For a filter with pids. Needs preemption off, or RCU. */
static __always_inline bool lockcon_filter_has_task(const struct lockcon_filter *filter,
						    struct task_struct *task)
{
	unsigned int i;

	/* The parent link of a task that has been reaped is no longer kept up. */
	if (!pid_alive(task))
		return false;
	if (unlikely(filter->target == LOCKCON_TARGET_THREADS))
		return lockcon_filter_names(filter, task_pid(task));

	for (i = 0; i < LOCKCON_MAX_ANCESTORS; i++) {
		if (lockcon_filter_names(filter, task_tgid(task)))
			return i || filter->target == LOCKCON_TARGET_PROCESSES;
		/* The parent link of an idle task is not kept up either. */
		if (!task->pid)
			return false;
		task = rcu_dereference_check(task->real_parent, rcu_read_lock_sched_held());
	}
	lockcon_lose(LOCKCON_LOSS_ANCESTRY);
	return false;
}

#endif /* LOCKCON_SINKS_RECORDING_FILTER_H */
