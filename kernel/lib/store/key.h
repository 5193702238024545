/* SPDX-License-Identifier: GPL-2.0 */
/* From a wait to its key. These need RCU, or preemption off. */
#ifndef LOCKCON_KEY_H
#define LOCKCON_KEY_H

#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>

#include "core/wait.h"
#include "lib/store/table.h"

static inline u8 lockcon_length_class(u64 time)
{
	unsigned int shift = fls64(time | 4) - 3;

	return 4 * shift + (time >> shift);
}

/* Pids are those of @ns, or of the initial namespace if that is NULL. */
static __always_inline struct lockcon_clue
lockcon_make_clue(u32 keys, struct pid_namespace *ns, enum lockcon_context context,
		  const struct lockcon_wait *wait, struct task_struct *task)
{
	struct lockcon_clue clue = { .keys = keys };
	u32 pid = 0;

	if (context != LOCKCON_CONTEXT_TASK)
		clue.keys &= ~(LOCKCON_KEY_TASK | LOCKCON_KEY_CGROUP);
	if (keys & LOCKCON_KEY_LOCK)
		clue.lock = wait->lock;
	if (keys & LOCKCON_KEY_CALLER)
		clue.caller = wait->caller;
	if (keys & LOCKCON_KEY_STACK)
		clue.stack = wait->stack;
	if (clue.keys & LOCKCON_KEY_TASK) {
		pid = ns ? pid_nr_ns(task_pid(task), ns) : task->pid;
		clue.task_start = task->start_time;
		clue.comm = task->comm;
	}
#ifdef CONFIG_CGROUPS
	if (clue.keys & LOCKCON_KEY_CGROUP)
		clue.cgroup = cgroup_id(task_dfl_cgroup(task));
#endif
	clue.tag = lockcon_tag(pid, wait->type, context, 0);
	return clue;
}

static __always_inline void lockcon_make_key(struct lockcon_key *key, u32 keys,
					     struct pid_namespace *ns,
					     const struct lockcon_wait *wait,
					     struct task_struct *task)
{
	const struct lockcon_clue clue = lockcon_make_clue(keys, ns, wait->context, wait, task);

	*key = (struct lockcon_key){
		.lock		= clue.lock,
		.caller		= clue.caller,
		.task_start	= clue.task_start,
		.cgroup		= clue.cgroup,
		.pid		= max((s32)clue.tag, 0),
		.type		= wait->type,
		.context	= wait->context,
		.stack		= clue.stack,
	};
	/* The kernel pads it. A rename may tear the copy, but never unterminate it. */
	if (clue.keys & LOCKCON_KEY_TASK)
		memcpy(key->comm, clue.comm, sizeof(key->comm));
}

/* A call or a hold, to be keyed and filtered like a wait. */
static __always_inline struct lockcon_wait lockcon_here(enum lockcon_context context,
							unsigned long lock, enum lockcon_type type)
{
	return (struct lockcon_wait){
		.lock = lock, .cpu = smp_processor_id(), .type = type, .context = context,
	};
}

/* The task of another CPU's wait; NULL if it has gone since. */
static inline struct task_struct *lockcon_waiter_of(const struct lockcon_wait *wait)
{
	return wait->pid ? pid_task(find_pid_ns(wait->pid, &init_pid_ns), PIDTYPE_PID) : &init_task;
}

#endif /* LOCKCON_KEY_H */
