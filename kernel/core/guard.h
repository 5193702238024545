/* SPDX-License-Identifier: GPL-2.0 */
/* The way into the probe path, which gives it the three things that probe/probe.c lists. */
#ifndef LOCKCON_CORE_GUARD_H
#define LOCKCON_CORE_GUARD_H

#include <linux/context_tracking_state.h>
#include <linux/cpumask.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>

#include "core/loss.h"

DECLARE_PER_CPU(bool [LOCKCON_NR_CONTEXTS], lockcon_guards);

static __always_inline enum lockcon_context lockcon_current_context(void)
{
	if (likely(in_task()))
		return LOCKCON_CONTEXT_TASK;
	/* On PREEMPT_RT, the preemption count does not show a softirq. */
	return interrupt_context_level() ?: LOCKCON_CONTEXT_SOFTIRQ;
}

static __always_inline bool lockcon_enter(enum lockcon_context *context)
{
	preempt_disable_notrace();
	*context = lockcon_current_context();
	if (unlikely(__this_cpu_read(lockcon_guards[*context]))) {
		lockcon_lose(LOCKCON_LOSS_RECURSION);
		preempt_enable_notrace();
		return false;
	}
	__this_cpu_write(lockcon_guards[*context], true);
	barrier();
	return true;
}

static __always_inline void lockcon_leave(enum lockcon_context context)
{
	barrier();
	__this_cpu_write(lockcon_guards[context], false);
	preempt_enable_notrace();
}

/*
 * RCU can be ignoring this CPU only in the idle loop, which kernel threads alone run, or with
 * context tracking. is_idle_task() would not do: it is false until a new CPU first goes idle.
 */
static __always_inline bool lockcon_rcu_surely_watching(void)
{
	return likely(!(current->flags & PF_KTHREAD) && !context_tracking_enabled());
}

/*
 * The tests above are cheaper than asking RCU. A CPU that is coming online runs its idle task,
 * and takes locks before RCU knows of it; rcu_is_watching() is true then.
 */
static __always_inline bool lockcon_rcu_watching(void)
{
	return lockcon_rcu_surely_watching() ||
	       (rcu_is_watching() && cpu_online(raw_smp_processor_id()));
}

static __always_inline bool lockcon_rcu_usable(void)
{
	if (lockcon_rcu_watching())
		return true;
	lockcon_lose(LOCKCON_LOSS_RCU_IDLE);
	return false;
}

#endif /* LOCKCON_CORE_GUARD_H */
