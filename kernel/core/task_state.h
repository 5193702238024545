/* SPDX-License-Identifier: GPL-2.0 */
/* What the scheduler's fields say of a task. The caller keeps the task_struct alive. */
#ifndef LOCKCON_CORE_TASK_STATE_H
#define LOCKCON_CORE_TASK_STATE_H

#include <linux/lockcon_samples.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/sched/clock.h>

#include "core/wait.h"

/* An uninterruptible or killable sleep, but not that of an idle kernel thread. */
static inline bool lockcon_is_blocked(unsigned int state)
{
	return (state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE;
}

/* Whether a signal, a debugger or the cgroup freezer keeps @task from running. */
static inline bool lockcon_is_stopped(const struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	/* The task sets this itself, before it sleeps. */
	if (data_race(!!task->frozen))
		return true;
#endif
	return READ_ONCE(task->__state) & (__TASK_STOPPED | __TASK_TRACED);
}

static inline bool lockcon_in_iowait(const struct task_struct *task)
{
	/* A task that has really slept cannot run to change this. */
	return data_race(!!task->in_iowait);
}

/* LOCKCON_SAMPLE_RECLAIM or LOCKCON_SAMPLE_COMPACT, if the current task is doing either. */
static inline u16 lockcon_memory_work(void)
{
#ifdef CONFIG_COMPACTION
	/* The task sets this itself, so only an interrupt can see it change. */
	if (data_race(current->capture_control))
		return LOCKCON_SAMPLE_COMPACT;
#endif
	return current->reclaim_state ? LOCKCON_SAMPLE_RECLAIM : 0;
}

#ifdef CONFIG_SCHED_INFO

/* Nanoseconds for which @task has now been waiting for a CPU; 0 if it is not. */
static inline u64 lockcon_time_queued(const struct task_struct *task)
{
	/* Without the run queue's lock, the answer may be one task switch out of date. */
	u64 since = data_race(task->sched_info.last_queued);

	return since && task_is_running(task) && !READ_ONCE(task->on_cpu) ?
	       lockcon_elapsed(since, local_clock()) : 0;
}

/* Nanoseconds since @task last got a CPU; 0 if not known. */
static inline u64 lockcon_time_since_run(const struct task_struct *task)
{
	/* This too may be one task switch out of date. */
	u64 since = data_race(task->sched_info.last_arrival);

	return since ? lockcon_elapsed(since, local_clock()) : 0;
}

#else

static inline u64 lockcon_time_queued(const struct task_struct *task) { return 0; }
static inline u64 lockcon_time_since_run(const struct task_struct *task) { return 0; }

#endif

/*
 * The task with the least pid above *@pid, which is then set to that pid; NULL if there is
 * none. Needs RCU. A walk by pid can leave its RCU read-side section after each task.
 */
static inline struct task_struct *lockcon_next_task(pid_t *pid)
{
	struct task_struct *task = NULL;
	struct pid *found;

	while (!task && (found = find_ge_pid(*pid + 1, &init_pid_ns))) {
		*pid = pid_nr(found);
		task = pid_task(found, PIDTYPE_PID);
	}
	return task;
}

#endif /* LOCKCON_CORE_TASK_STATE_H */
