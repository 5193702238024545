/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_USER_CALL_H
#define LOCKCON_USER_CALL_H

#include <linux/sched.h>

/* Whether @task runs a program, and so has user registers. */
static inline bool lockcon_is_user_task(const struct task_struct *task)
{
	return !(READ_ONCE(task->flags) & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER));
}

enum lockcon_call_sort {
	LOCKCON_CALL_OTHER,
	LOCKCON_CALL_PATIENT,	/* it waits for a time, a child or a signal */
	LOCKCON_CALL_FOR_EVENT,	/* it waits for a futex, or for descriptors to be ready */
	LOCKCON_CALL_ON_FILE,	/* its first argument is a descriptor */
};

u32 lockcon_call_of(struct task_struct *task);
enum lockcon_call_sort lockcon_sort_of_call(u32 call);
int lockcon_descriptor_of_call(struct task_struct *task);

#endif /* LOCKCON_USER_CALL_H */
