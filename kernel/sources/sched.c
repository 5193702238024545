// SPDX-License-Identifier: GPL-2.0
/* The source of task switches and wakeups. The sampler exists for as long as it is attached. */
#include "probe/sched.h"
#include "sources/source.h"
#include "sources/tracepoints.h"

/* Every task switch and every wakeup pays for the inline tests. */
static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	/* A signal keeps a task running, whatever state it asked for. */
	if (preempt || task_is_running(prev))
		prev_state = TASK_RUNNING;
	if (unlikely(!lockcon_switch_quickly(prev, next, prev_state)))
		lockcon_probe_switch(next, prev_state);
}

static void on_waking(void *unused, struct task_struct *task)
{
	if (unlikely(!lockcon_wake_quickly(task)))
		lockcon_probe_waking(&LOCKCON_CALLING_FRAME, task);
}

/* Wakeups first, so that no sleep is seen whose end would go unseen. */
static struct lockcon_tracepoint tracepoints[] = {
	{ "sched_waking", on_waking },
	{ "sched_switch", on_switch },
	{}
};

static int sched_init_source(enum lockcon_source source)
{
	return lockcon_tracepoints_find(tracepoints) ? LOCKCON_AVAILABLE : LOCKCON_UNAVAILABLE;
}

static int sched_attach(enum lockcon_source source)
{
	int err = lockcon_sampler_init();

	if (err)
		return err;
	err = lockcon_tracepoints_attach(tracepoints);
	if (err)
		lockcon_sampler_exit();
	return err;
}

static void sched_detach(enum lockcon_source source)
{
	lockcon_tracepoints_detach(tracepoints);
	lockcon_sampler_exit();
}

const struct lockcon_source_ops lockcon_sched_source = {
	.init	= sched_init_source,
	.attach	= sched_attach,
	.detach	= sched_detach,
};
