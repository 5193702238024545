// SPDX-License-Identifier: GPL-2.0
/*
 * The source of what a holder was doing: the scheduler's tracepoints. A lock's holder
 * is known only once it releases the lock, so this source follows every task.
 */
#include <linux/sched.h>

#include "probe/sched.h"
#include "sources/queue_id.h"
#include "sources/source.h"
#include "sources/tracepoints.h"

static u64 queue_of(const struct task_struct *task)
{
#ifdef CONFIG_CGROUP_SCHED
	return lockcon_queue_id(READ_ONCE(task->sched_task_group), task_cpu(task));
#else
	return 0;
#endif
}

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct lockcon_switch event = {
		.prev = prev, .next = next,
		.prev_queue = queue_of(prev), .next_queue = queue_of(next),
	};

	if (prev_state == TASK_DEAD)
		event.flags = LOCKCON_ENTRY_DEAD;
	/* A signal keeps a task running, whatever state it asked for. */
	else if (preempt || task_is_running(prev))
		event.flags = LOCKCON_ENTRY_RUNNABLE;
	else
		event.blocks = lockcon_is_blocked(prev_state);
	if (lockcon_task_throttled(prev))
		event.flags |= LOCKCON_ENTRY_THROTTLED;

	lockcon_probe_switch(&LOCKCON_CALLING_FRAME, &event);
}

static void on_wakeup(void *unused, struct task_struct *task)
{
	if (task->pid)
		lockcon_probe_wakeup(task, queue_of(task));
}

static struct lockcon_tracepoint tracepoints[] = {
	{ "sched_switch", on_switch },
	{ "sched_wakeup", on_wakeup },
	{}
};

const struct lockcon_source_ops lockcon_sched_source = { .tracepoints = tracepoints };
