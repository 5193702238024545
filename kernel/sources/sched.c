// SPDX-License-Identifier: GPL-2.0
/*
 * The sources of what a holder was doing: the scheduler's tracepoints, and probes
 * on the throttling of cgroups. Who holds a lock is known only once it lets go, so
 * these follow every task.
 */
#include <linux/kprobes.h>
#include <linux/sched.h>

#include "compat.h"
#include "lib/naming/place.h"
#include "probe/guard.h"
#include "sinks/recording/journal.h"
#include "sources/source.h"
#include "sources/tracepoints.h"

/* Only the scheduler can look inside a task group, but its address tells it apart. */
static u64 queue_id(const void *group, unsigned int cpu)
{
	return (unsigned long)group ^ (u64)cpu << 48;
}

static u64 queue_of(const struct task_struct *task)
{
#ifdef CONFIG_CGROUP_SCHED
	return queue_id(READ_ONCE(task->sched_task_group), task_cpu(task));
#else
	return 0;
#endif
}

static void note(enum lockcon_what what, pid_t pid, u64 queue, u16 flags)
{
	enum lockcon_context context;

	if (!lockcon_enter(&context))
		return;
	if (lockcon_rcu_usable())
		lockcon_journals_sched(what, pid, queue, flags);
	lockcon_leave(context);
}

/* An idle task holds a lock only while it runs. */
static void note_task(enum lockcon_what what, const struct task_struct *task, u16 flags)
{
	if (task->pid)
		note(what, task->pid, queue_of(task), flags);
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

#ifdef CONFIG_KPROBES

/* The functions take a task group, and the run queue of a CPU that may be another. */
static int note_queue(enum lockcon_what what, struct pt_regs *regs)
{
	note(what, 0, queue_id((void *)regs_get_kernel_argument(regs, 0),
			       lockcon_cpu_of(regs_get_kernel_argument(regs, 1))), 0);
	return 0;
}

static int on_throttle(struct kprobe *probe, struct pt_regs *regs)
{
	return note_queue(LOCKCON_ENTRY_THROTTLE, regs);
}

static int on_unthrottle(struct kprobe *probe, struct pt_regs *regs)
{
	return note_queue(LOCKCON_ENTRY_UNTHROTTLE, regs);
}

static struct kprobe throttle = {
	.symbol_name	= "tg_throttle_down",
	.pre_handler	= on_throttle,
	.flags		= KPROBE_FLAG_DISABLED,
};

static struct kprobe unthrottle = {
	.symbol_name	= "tg_unthrottle_up",
	.pre_handler	= on_unthrottle,
	.flags		= KPROBE_FLAG_DISABLED,
};

static struct kprobe *probes[] = { &throttle, &unthrottle };

static int throttle_init(enum lockcon_source source)
{
	int err;

	if (!LOCKCON_THROTTLES_QUEUES)
		return LOCKCON_UNNEEDED;
	err = register_kprobes(probes, ARRAY_SIZE(probes));
	if (err == -ENOMEM)
		return err;
	return err ? LOCKCON_UNAVAILABLE : LOCKCON_AVAILABLE;
}

static void throttle_exit(enum lockcon_source source)
{
	if (lockcon_sources(LOCKCON_AVAILABLE) & BIT(source))
		unregister_kprobes(probes, ARRAY_SIZE(probes));
}

static void throttle_detach(enum lockcon_source source)
{
	disable_kprobe(&throttle);
	disable_kprobe(&unthrottle);
}

static int throttle_attach(enum lockcon_source source)
{
	int err = enable_kprobe(&unthrottle) ?: enable_kprobe(&throttle);

	if (err)
		throttle_detach(source);
	return err;
}

const struct lockcon_source_ops lockcon_throttle_source = {
	.init	= throttle_init,
	.exit	= throttle_exit,
	.attach	= throttle_attach,
	.detach	= throttle_detach,
};

#else

static int throttle_init(enum lockcon_source source)
{
	return LOCKCON_THROTTLES_QUEUES ? LOCKCON_UNAVAILABLE : LOCKCON_UNNEEDED;
}

const struct lockcon_source_ops lockcon_throttle_source = {
	.init	= throttle_init,
};

#endif
