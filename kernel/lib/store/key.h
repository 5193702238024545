/* SPDX-License-Identifier: GPL-2.0 */
/* From a wait to its key. These need RCU, or preemption off. */
#ifndef LOCKCON_STORE_KEY_H
#define LOCKCON_STORE_KEY_H

#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>

#include "core/wait.h"
#include "lib/store/key_fields.h"

static inline u8 lockcon_length_class(u64 time)
{
	unsigned int shift = fls64(time | 4) - 3;

	return 4 * shift + (time >> shift);
}

static __always_inline u64 lockcon_cgroup_of(struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return cgroup_id(task_dfl_cgroup(task));
#else
	return 0;
#endif
}

/* Pids are those of @ns, or of the initial namespace if that is NULL. */
static __always_inline struct lockcon_key_regs
lockcon_make_key_regs(u32 keys, struct pid_namespace *ns, enum lockcon_context context,
		      const struct lockcon_wait *wait, struct task_struct *task)
{
	struct lockcon_key_regs regs;
	u32 pid = 0;

	if (context != LOCKCON_CONTEXT_TASK)
		keys &= ~LOCKCON_KEYS_OF_TASK;
#define __LOCKCON_COMPUTE(flag, member, value, ...) \
	.member = keys & LOCKCON_KEY_##flag ? (value) : 0,
	regs = (struct lockcon_key_regs){ .keys = keys, LOCKCON_KEY_FIELDS(__LOCKCON_COMPUTE) };
	if (regs.keys & LOCKCON_KEY_TASK) {
		pid = ns ? pid_nr_ns(task_pid(task), ns) : task->pid;
		regs.comm = task->comm;
	}
	regs.tag = lockcon_tag(pid, wait->type, context, 0);
	return regs;
}

static __always_inline void lockcon_make_key(struct lockcon_key2 *key, u32 keys,
					     struct pid_namespace *ns,
					     const struct lockcon_wait *wait,
					     struct task_struct *task)
{
	const struct lockcon_key_regs regs =
		lockcon_make_key_regs(keys, ns, wait->context, wait, task);

	/* For an initializer, gcc would first zero the whole key with a slow "rep stos". */
#define __LOCKCON_FROM_REGS(flag, member, ...)	key->member = regs.member;
	LOCKCON_KEY_FIELDS(__LOCKCON_FROM_REGS)
	key->pid = max_t(s32, regs.tag, 0);
	key->type = wait->type;
	key->context = wait->context;
	key->length = 0;
	key->reserved = 0;
	key->place = 0;
	/* A rename may tear the name, but keeps the last NUL. */
	if (regs.keys & LOCKCON_KEY_TASK)
		memcpy(key->comm, regs.comm, sizeof(key->comm));
	else
		memset(key->comm, 0, sizeof(key->comm));
}

/* A key that only names @task. */
static inline void lockcon_make_task_key(struct lockcon_key2 *key, struct pid_namespace *ns,
					 struct task_struct *task)
{
	const struct lockcon_wait nothing = {};

	lockcon_make_key(key, LOCKCON_KEYS_OF_TASK, ns, &nothing, task);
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

#endif /* LOCKCON_STORE_KEY_H */
