// SPDX-License-Identifier: GPL-2.0
/*
 * The source of the sleeps that a watch times. It uses tracepoints that sched.c and wakers.c use
 * too, but stays attached for weeks, and so does only what a watch needs.
 */
#include "core/task_slot.h"
#include "core/task_state.h"
#include "probe/sched.h"
#include "sources/source.h"
#include "sources/tracepoints.h"

static noinline void leave_asleep(struct task_struct *prev, struct task_struct *next,
				  unsigned int prev_state)
{
	/* A signal keeps a task running, whatever state it asked for. */
	bool waits = !task_is_running(prev) && prev_state != TASK_DEAD &&
		     (lockcon_is_blocked(prev_state) || lockcon_slot_of(prev));

	lockcon_probe_watched_switch(next, waits ? prev_state : TASK_RUNNING);
}

/* Every task switch and every wakeup pays for these tests. */
static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	if (unlikely(!preempt && (lockcon_is_blocked(prev_state) || lockcon_may_have_slot(prev))))
		leave_asleep(prev, next, prev_state);
	else if (lockcon_probe_watches(next))
		lockcon_probe_watched_switch(next, TASK_RUNNING);
}

static void on_waking(void *unused, struct task_struct *task)
{
	if (lockcon_probe_watches(task))
		lockcon_probe_watched_waking(&LOCKCON_CALLING_FRAME, task);
}

static struct lockcon_tracepoint tracepoints[] = {
	{ "sched_switch", on_switch },
	{ "sched_waking", on_waking },
	{}
};

const struct lockcon_source_ops lockcon_sleeps_source = { .tracepoints = tracepoints };
