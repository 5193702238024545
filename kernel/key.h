/* SPDX-License-Identifier: GPL-2.0 */
/* From a wait to its key. These need RCU, or preemption off. */
#ifndef LOCKCON_KEY_H
#define LOCKCON_KEY_H

#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>

#include "wait.h"

static inline u8 lockcon_length_class(u64 time)
{
	unsigned int shift = fls64(time | 4) - 3;

	return 4 * shift + (time >> shift);
}

/* Pids are those of @ns, or of the initial namespace if that is NULL. */
static __always_inline void lockcon_make_key(struct lockcon_key *key, u32 keys,
					     struct pid_namespace *ns,
					     const struct lockcon_wait *wait,
					     struct task_struct *task)
{
	*key = (struct lockcon_key){ .type = wait->type, .context = wait->context };

	if (keys & LOCKCON_KEY_LOCK)
		key->lock = wait->lock;
	if (keys & LOCKCON_KEY_CALLER)
		key->caller = wait->caller;
	if (keys & LOCKCON_KEY_STACK)
		key->stack = wait->stack;
	if (wait->context != LOCKCON_CONTEXT_TASK)
		return;

	if (keys & LOCKCON_KEY_TASK) {
		key->pid = ns ? pid_nr_ns(task_pid(task), ns) : task->pid;
		key->task_start = task->start_time;
		/* The kernel pads it. A rename may tear the copy, but never unterminate it. */
		memcpy(key->comm, task->comm, sizeof(key->comm));
	}
#ifdef CONFIG_CGROUPS
	if (keys & LOCKCON_KEY_CGROUP)
		key->cgroup = cgroup_id(task_dfl_cgroup(task));
#endif
}

/* The task of another CPU's wait; NULL if it has gone since. */
static inline struct task_struct *lockcon_waiter_of(const struct lockcon_wait *wait)
{
	return wait->pid ? pid_task(find_pid_ns(wait->pid, &init_pid_ns), PIDTYPE_PID) : &init_task;
}

#endif /* LOCKCON_KEY_H */
