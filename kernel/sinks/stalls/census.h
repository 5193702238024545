/* SPDX-License-Identifier: GPL-2.0 */
/* Tells a brief journal's reader what each task is called, and how long the task has run. */
#ifndef LOCKCON_SINKS_STALLS_CENSUS_H
#define LOCKCON_SINKS_STALLS_CENSUS_H

#include "sinks/stalls/history.h"

#define LOCKCON_ENTRIES_PER_TASK	2

unsigned int lockcon_census_next(const struct lockcon_recording *rec, pid_t *pid,
				 struct lockcon_entry2 *entries);

/* The rest is for the probe path. */
void lockcon_census_rename(const struct lockcon_recording *rec, struct lockcon_history *history,
			   struct task_struct *task, u64 now);
void lockcon_census_exit(const struct lockcon_recording *rec, u64 now);

static __always_inline const void *lockcon_cgroups_of(const struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return rcu_access_pointer(task->cgroups);
#else
	return task;
#endif
}

/* Journals @task if it is new, or has a new name or cgroup. For the CPU that runs @task. */
static __always_inline void lockcon_census_update(const struct lockcon_recording *rec,
						  struct lockcon_history *history,
						  struct task_struct *task, u64 now)
{
	if (unlikely(history->cgroups != lockcon_cgroups_of(task) ||
		     !lockcon_same_name(history->comm, task->comm)))
		lockcon_census_rename(rec, history, task, now);
}

#endif /* LOCKCON_SINKS_STALLS_CENSUS_H */
