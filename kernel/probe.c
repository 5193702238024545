// SPDX-License-Identifier: GPL-2.0
/*
 * The probe path: from a source, through the tracker, to the sinks.
 *
 * All that is reached from here runs under the scheduler's locks, in NMIs and
 * inside other tracers. It takes no lock, allocates nothing, wakes nobody,
 * prints nothing and has no unbounded loop. It may rely on three things:
 * preemption is off, RCU is watching, and it is not interrupting itself in the
 * same context.
 */
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/rcupdate.h>

#include "counters.h"
#include "loss.h"
#include "probe.h"
#include "recording.h"
#include "sample.h"
#include "tracker.h"

DEFINE_STATIC_KEY_FALSE(lockcon_acquire_details);

static DEFINE_PER_CPU(bool [LOCKCON_NR_CONTEXTS], guards);

static __always_inline enum lockcon_context current_context(void)
{
	enum lockcon_context context = interrupt_context_level();

	/* There, the preemption count does not show a softirq. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !context && in_serving_softirq())
		return LOCKCON_CONTEXT_SOFTIRQ;
	return context;
}

static __always_inline bool enter(enum lockcon_context *context)
{
	preempt_disable_notrace();
	*context = current_context();
	if (unlikely(__this_cpu_read(guards[*context]))) {
		lockcon_lose(LOCKCON_LOSS_RECURSION);
		preempt_enable_notrace();
		return false;
	}
	__this_cpu_write(guards[*context], true);
	barrier();
	return true;
}

static __always_inline void leave(enum lockcon_context context)
{
	barrier();
	__this_cpu_write(guards[context], false);
	preempt_enable_notrace();
}

static __always_inline bool rcu_usable(void)
{
	if (likely(rcu_is_watching()))
		return true;
	lockcon_lose(LOCKCON_LOSS_RCU_IDLE);
	return false;
}

/* Says whether a new wait has begun. */
bool lockcon_probe_begin(const struct lockcon_frame *from, unsigned long lock,
			 enum lockcon_type type, unsigned int how)
{
	enum lockcon_context context;
	struct lockcon_wait *wait;

	if (!enter(&context))
		return false;

	wait = lockcon_tracker_begin(context, lock, type, how);
	/* If RCU is idle, the end will count the loss. */
	if (wait && rcu_is_watching())
		lockcon_recordings_prepare(wait, from);
	leave(context);
	return wait;
}

void lockcon_probe_end(const struct lockcon_frame *from, unsigned long lock, unsigned int how)
{
	enum lockcon_context context;
	struct lockcon_wait wait;
	u64 now;

	if (!enter(&context))
		return;

	now = lockcon_tracker_end(context, lock, how, &wait);
	if (now && rcu_usable()) {
		bool irq = context != LOCKCON_CONTEXT_TASK;

		lockcon_count(LOCKCON_COUNTER_WAITS, irq, wait.type, 1);
		lockcon_count(LOCKCON_COUNTER_WAIT_TIME, irq, wait.type, wait.time);
		lockcon_recordings_add_wait(&wait, now, from);
		if (lockcon_sampling()) {
			lockcon_sample(LOCKCON_COUNTER_WAITS, irq, wait.type, 1, from);
			lockcon_sample(LOCKCON_COUNTER_WAIT_TIME, irq, wait.type, wait.time, from);
		}
	}
	leave(context);
}

/* The source has made the per-CPU count itself. */
void lockcon_probe_acquire(const struct lockcon_frame *from, unsigned long lock,
			   enum lockcon_type type)
{
	enum lockcon_context context;

	if (!enter(&context))
		return;

	if (unlikely(type == LOCKCON_NR_TYPES)) {
		lockcon_lose(LOCKCON_LOSS_UNKNOWN_TYPE);
	} else if (rcu_usable()) {
		lockcon_recordings_add_acquire(context, lock, type);
		if (lockcon_sampling())
			lockcon_sample(LOCKCON_COUNTER_ACQUIRES, context != LOCKCON_CONTEXT_TASK,
				       type, 1, from);
	}
	leave(context);
}
