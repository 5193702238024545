/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the sources call as a lock is taken and released, while holds are timed.
 * Every lock on the machine pays for both calls, so they are inline.
 */
#ifndef LOCKCON_PROBE_HOLD_H
#define LOCKCON_PROBE_HOLD_H

#include "core/guard.h"
#include "core/held_locks.h"
#include "lib/unwind/frame_class.h"
#include "sinks/recording/holds.h"

/* A source's way to find a lock's caller, when the return address @ip is not known to be it. */
typedef unsigned long lockcon_find_caller_fn(unsigned long ip, void *arg);

static __always_inline void lockcon_probe_hold_begin(unsigned long lock, unsigned long type,
						     unsigned long ip, lockcon_find_caller_fn *find,
						     void *arg)
{
	enum lockcon_context context;
	struct lockcon_hold *hold;
	bool may_move;

	if (!lockcon_enter(&context))
		return;
	/*
	 * Under ftrace, a spinning lock has yet to turn preemption off. The preemption count
	 * would not tell whether that matters: ftrace raises it where hooks share a function.
	 */
	may_move = lockcon_may_be_preempted(context) && !irqs_disabled();
	/* The tables of holds may be freed unless this is tested with preemption off. */
	hold = lockcon_timing_holds() ? lockcon_held_claim(context, lock, type, may_move) : NULL;
	if (likely(hold)) {
		hold->caller = likely(lockcon_is_known_caller(ip)) ? ip : find(ip, arg);
		WRITE_ONCE(hold->start, lockcon_ticks());
		if (!LOCKCON_PATCHED &&
		    (lockcon_may_sleep(type) ? need_resched() && !preempt_model_none() : may_move))
			lockcon_held_doubt(hold);
	}
	lockcon_leave(context);
}

static __always_inline void lockcon_probe_hold_end(unsigned long lock, unsigned long type)
{
	enum lockcon_context context;
	struct lockcon_taken taken = {};

	if (!lockcon_enter(&context))
		return;
	if (lockcon_timing_holds())
		taken = lockcon_held_take(context, lock, type);
	if (likely(taken.start && lockcon_rcu_usable()))
		lockcon_recordings_add_hold(context, lock, type, &taken);
	lockcon_leave(context);
}

/* Gives up on timing all of the current task's holds on @lock, and counts them as lost. */
static inline void lockcon_probe_hold_forget(unsigned long lock, unsigned long type)
{
	enum lockcon_context context;

	if (!lockcon_enter(&context))
		return;
	while (lockcon_timing_holds() && context == LOCKCON_CONTEXT_TASK &&
	       lockcon_held_forget(context, lock, type))
		;
	lockcon_leave(context);
}

#endif /* LOCKCON_PROBE_HOLD_H */
