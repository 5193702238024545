// SPDX-License-Identifier: GPL-2.0
/*
 * The source of what a holder was doing: the scheduler's tracepoints. A lock's holder
 * is known only once it releases the lock, so this source follows every task.
 */
#include <linux/sched.h>

#include "compat.h"
#include "probe/probe.h"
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

/* An idle task holds a lock only while it runs. */
static void note_task(enum lockcon_what what, const struct task_struct *task, u16 flags)
{
	if (task->pid)
		lockcon_probe_sched(what, task->pid, queue_of(task), flags);
}

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	u16 flags = 0;

	if (prev_state == TASK_DEAD)
		flags = LOCKCON_ENTRY_DEAD;
	/* A signal keeps a task running, whatever state it asked for. */
	else if (preempt || task_is_running(prev))
		flags = LOCKCON_ENTRY_RUNNABLE;
	if (lockcon_task_throttled(prev))
		flags |= LOCKCON_ENTRY_THROTTLED;

	note_task(LOCKCON_ENTRY_OFF_CPU, prev, flags);
	note_task(LOCKCON_ENTRY_ON_CPU, next, 0);
}

static void on_wakeup(void *unused, struct task_struct *task)
{
	/* A task that has really slept cannot run yet to change this. */
	bool io = data_race(!!task->in_iowait);

	note_task(LOCKCON_ENTRY_WAKEUP, task, io ? LOCKCON_ENTRY_IO : 0);
}

static struct lockcon_tracepoint tracepoints[] = {
	{ "sched_switch", on_switch },
	{ "sched_wakeup", on_wakeup },
	{}
};

static int sched_source_init(enum lockcon_source source)
{
	return lockcon_tracepoints_find(tracepoints) ? LOCKCON_AVAILABLE : LOCKCON_UNAVAILABLE;
}

static int sched_attach(enum lockcon_source source)
{
	return lockcon_tracepoints_attach(tracepoints);
}

static void sched_detach(enum lockcon_source source)
{
	lockcon_tracepoints_detach(tracepoints);
}

const struct lockcon_source_ops lockcon_sched_source = {
	.init	= sched_source_init,
	.attach	= sched_attach,
	.detach	= sched_detach,
};
