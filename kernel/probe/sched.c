// SPDX-License-Identifier: GPL-2.0
/* The probe path of the events that only journals and watches want. The rules in probe.c apply. */
#include "probe/guard.h"
#include "probe/sched.h"
#include "sinks/recording/holders.h"
#include "sinks/stalls/blocked.h"
#include "sinks/stalls/retries.h"
#include "sinks/stalls/ticks.h"
#include "sinks/watch/sleeps.h"

/* A wakeup that comes this soon after an I/O completion is taken to be part of it. */
#define COMPLETION_NS	(2 * NSEC_PER_MSEC)

/* The block I/O that a context of a CPU completed last, and the task that was running. */
struct completed {
	u64 time;
	dev_t device;
	pid_t pid;
};

static DEFINE_PER_CPU(struct completed, completions[LOCKCON_NR_CONTEXTS]);

static __always_inline bool enter(enum lockcon_context *context)
{
	if (!lockcon_enter(context))
		return false;
	if (lockcon_rcu_usable())
		return true;
	lockcon_leave(*context);
	return false;
}

void lockcon_probe_switch(const struct lockcon_frame *from, const struct lockcon_switch *event)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	lockcon_journals_switch(event, from);
	lockcon_leave(context);
}

/* @task is on a run queue now. */
void lockcon_probe_wakeup(struct task_struct *task, u64 queue)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	lockcon_journals_wakeup(task, queue);
	lockcon_leave(context);
}

/* @queue is being throttled or unthrottled. */
void lockcon_probe_queue(enum lockcon_what what, u64 queue)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	lockcon_journals_queue(what, queue);
	lockcon_leave(context);
}

/* The current context is about to end a block I/O of @device, and so may wake its waiter. */
void lockcon_probe_io_done(dev_t device)
{
	enum lockcon_context context;

	if (!lockcon_enter(&context))
		return;
	*this_cpu_ptr(&completions[context]) =
		(struct completed){ lockcon_now(), device, current->pid };
	lockcon_leave(context);
}

static dev_t device_completing(enum lockcon_context context)
{
	struct completed *last = this_cpu_ptr(&completions[context]);

	if (last->device && (last->pid != current->pid ||
			     lockcon_elapsed(last->time, lockcon_now()) > COMPLETION_NS))
		last->device = 0;
	return last->device;
}

/* The current context is waking @task, which is blocked or is a kernel thread. */
void lockcon_probe_waking(const struct lockcon_frame *from, struct task_struct *task)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	lockcon_journals_waking(context, task, device_completing(context), from);
	lockcon_leave(context);
}

/* For a timer interrupt. @ip is 0 unless that has interrupted a task in the kernel. */
void lockcon_probe_tick(unsigned long ip)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	lockcon_journals_tick(ip);
	lockcon_leave(context);
}

void lockcon_probe_rtnl_try(const struct lockcon_frame *from, bool fails)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	if (context == LOCKCON_CONTEXT_TASK)
		lockcon_journals_try(fails, from);
	lockcon_leave(context);
}

void lockcon_probe_rtnl_release(const struct lockcon_frame *from)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	if (context == LOCKCON_CONTEXT_TASK)
		lockcon_journals_rtnl_release(from);
	lockcon_leave(context);
}

/* The current task leaves its CPU to @next. @prev_state is TASK_RUNNING unless it is in a wait. */
void lockcon_probe_watched_switch(struct task_struct *next, unsigned int prev_state)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	lockcon_watches_switch(next, prev_state);
	lockcon_leave(context);
}

/* The current context is waking @task, which may be in a wait. */
void lockcon_probe_watched_waking(const struct lockcon_frame *from, struct task_struct *task)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	lockcon_watches_waking(context, task, from);
	lockcon_leave(context);
}
