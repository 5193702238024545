// SPDX-License-Identifier: GPL-2.0
/* The probe path of the events that only the sampler wants. The rules in probe.c apply. */
#include "core/guard.h"
#include "probe/sched.h"
#include "sinks/events/retries.h"
#include "sinks/events/usage.h"
#include "sinks/sampler/waits.h"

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

/* The current task leaves its CPU to @next. @prev_state is TASK_RUNNING if it stays runnable. */
void lockcon_probe_switch(struct task_struct *next, unsigned int prev_state)
{
	enum lockcon_context context;
	unsigned long group = 0;

	if (!enter(&context))
		return;
#ifdef CONFIG_CGROUP_SCHED
	group = (unsigned long)READ_ONCE(next->sched_task_group);
#endif
	lockcon_sample_switch(next, prev_state, group);
	lockcon_leave(context);
}

/* The run queue on @cpu of the task group at @group is being throttled, or unthrottled. */
void lockcon_probe_throttle(unsigned long group, unsigned int cpu, bool throttled)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	lockcon_sample_throttle(lockcon_queue_on(group, cpu), throttled);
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

/* The current context is sending @bytes to or from @device, or has @dirtied that many. */
void lockcon_probe_usage(bool dirtied, dev_t device, u64 bytes)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	if (context == LOCKCON_CONTEXT_TASK)
		lockcon_sample_usage(dirtied, device, bytes);
	lockcon_leave(context);
}

/* The current task is sending on a request of @cgroup's for @device, which io.max had held back. */
void lockcon_probe_io_limit(dev_t device, u64 cgroup)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	lockcon_sample_io_limit(device, cgroup);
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

/* The current context is waking @task, and holds its pi_lock unless it is the current task. */
void lockcon_probe_waking(const struct lockcon_frame *from, struct task_struct *task)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	lockcon_sample_waking(context, task, device_completing(context), from);
	lockcon_leave(context);
}

void lockcon_probe_rtnl_try(const struct lockcon_frame *from, bool fails)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	if (context == LOCKCON_CONTEXT_TASK)
		lockcon_sample_try(fails, from);
	lockcon_leave(context);
}

void lockcon_probe_rtnl_release(const struct lockcon_frame *from)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;
	if (context == LOCKCON_CONTEXT_TASK)
		lockcon_sample_rtnl_release(from);
	lockcon_leave(context);
}
