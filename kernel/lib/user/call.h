/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_USER_CALL_H
#define LOCKCON_USER_CALL_H

#include <linux/sched.h>

/* Whether @task runs a program, and so has user registers. */
static inline bool lockcon_is_user_task(const struct task_struct *task)
{
	return !(READ_ONCE(task->flags) & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER));
}

u32 lockcon_call_of(struct task_struct *task);

#endif /* LOCKCON_USER_CALL_H */
