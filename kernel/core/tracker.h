/* SPDX-License-Identifier: GPL-2.0 */
/* Pairs the begin and end of each wait. Inline here is the usual case: a wait by itself. */
#ifndef LOCKCON_CORE_TRACKER_H
#define LOCKCON_CORE_TRACKER_H

#include <linux/percpu.h>

#include "core/loss.h"
#include "core/task_slot.h"

/* Changes whenever the tracker forgets its waits, and is 0 while it is stopped. */
extern unsigned int lockcon_tracker_generation;

DECLARE_PER_CPU(struct lockcon_nest [LOCKCON_NR_CONTEXTS], lockcon_nests);

struct lockcon_wait *lockcon_tracker_begin_nested(enum lockcon_context context, unsigned long lock,
						  enum lockcon_type type, unsigned int flags,
						  struct lockcon_slot *slot);
void lockcon_tracker_begin_again(struct lockcon_nest *nest, struct lockcon_wait *wait,
				 unsigned int flags);
u64 lockcon_tracker_end_nested(enum lockcon_context context, unsigned long lock, unsigned int flags,
			       struct lockcon_wait *ended);

static __always_inline struct lockcon_nest *lockcon_cpu_nest(enum lockcon_context context)
{
	return this_cpu_ptr(&lockcon_nests[context]);
}

/* Softirqs can sleep on PREEMPT_RT, where they never interrupt their task. */
static __always_inline bool lockcon_uses_slot(enum lockcon_context context)
{
	return context == LOCKCON_CONTEXT_TASK ||
	       (IS_ENABLED(CONFIG_PREEMPT_RT) && context == LOCKCON_CONTEXT_SOFTIRQ);
}

/* Takes @time, spent in the CPU's nest for @context, off the clocks of the nests around it. */
static __always_inline void lockcon_spend(struct lockcon_slot *slot, enum lockcon_context context,
					  u64 time)
{
	if (unlikely(slot))
		local64_add(time, &slot->nest.spent);
	while (context--)
		local64_add(time, &lockcon_cpu_nest(context)->spent);
}

/* Whether @nest has one plain wait, which an end with @lock and @flags closes. */
static __always_inline bool lockcon_ends_alone(const struct lockcon_nest *nest, unsigned long lock,
					       unsigned int flags)
{
	const unsigned int special = LOCKCON_HOOKED | LOCKCON_FOLDED | LOCKCON_MAYBE_FREE;
	const struct lockcon_wait *wait = &nest->waits[0];

	return likely(nest->depth == 1 && wait->lock == lock && !(wait->flags & ~flags & special));
}

static __always_inline u64 lockcon_close(struct lockcon_nest *nest, unsigned int flags,
					 struct lockcon_wait *ended)
{
	u64 now = lockcon_nest_measure(nest, &nest->waits[0], ended);

	ended->flags |= flags;
	lockcon_nest_pop(nest, 0);
	return now;
}

/**
 * lockcon_tracker_begin - note that the current context is waiting
 * @context: that context; its recursion guard is held, and preemption is off
 * @lock: for what
 * @type: the lock's type
 * @flags: LOCKCON_SPINNING if it spins from now on, LOCKCON_HOOKED, LOCKCON_MAYBE_FREE
 *
 * Return: the wait if it is a new one that may be counted, else NULL. A hook
 * that gets NULL has opened nothing, and must not report an end.
 */
static __always_inline struct lockcon_wait *
lockcon_tracker_begin(enum lockcon_context context, unsigned long lock, enum lockcon_type type,
		      unsigned int flags)
{
	struct lockcon_slot *home = lockcon_slot_home(current), *slot = NULL;
	struct lockcon_nest *nest;

	if (lockcon_uses_slot(context))
		slot = lockcon_slot_find(home, current);
	if (slot && slot->nest.depth == 1 && slot->nest.waits[0].lock == lock &&
	    slot->nest.waits[0].type == type) {
		lockcon_tracker_begin_again(&slot->nest, &slot->nest.waits[0], flags);
		return NULL;
	}
	if (slot)
		return lockcon_tracker_begin_nested(context, lock, type, flags, slot);

	if (lockcon_may_sleep(type)) {
		if (lockcon_uses_slot(context))
			slot = lockcon_slot_claim(home);
		if (unlikely(!slot)) {
			lockcon_lose(LOCKCON_LOSS_NO_SLOT);
			return NULL;
		}
		nest = &slot->nest;
	} else {
		nest = lockcon_cpu_nest(context);
	}
	if (nest->depth)
		return lockcon_tracker_begin_nested(context, lock, type, flags, slot);
	return lockcon_nest_push(nest, 0, context, lock, type, flags);
}

/**
 * lockcon_tracker_end - note that the current context has stopped waiting
 * @context: that context; its recursion guard is held, and preemption is off
 * @lock: for what
 * @flags: LOCKCON_FAILED if it did not get the lock, LOCKCON_HOOKED
 * @ended: receives the wait
 *
 * Return: the time, if @ended is a wait to be counted, else 0. @ended then has
 * LOCKCON_MAYBE_FREE only if a wait has ended that proved to be none.
 */
static __always_inline u64 lockcon_tracker_end(enum lockcon_context context, unsigned long lock,
					       unsigned int flags, struct lockcon_wait *ended)
{
	struct lockcon_slot *home = lockcon_slot_home(current);
	struct lockcon_slot *slot = lockcon_slot_find(home, current);
	struct lockcon_nest *nest = lockcon_cpu_nest(context);
	u64 now;

	if (!nest->depth && slot == home && lockcon_uses_slot(context) &&
	    lockcon_ends_alone(&slot->nest, lock, flags)) {
		now = lockcon_close(&slot->nest, flags, ended);
		lockcon_slot_release(home, home);
	} else if (lockcon_ends_alone(nest, lock, flags)) {
		now = lockcon_close(nest, flags, ended);
		lockcon_spend(slot, context, ended->time);
	} else {
		ended->flags = 0;
		/* With its lock held, the tracepoint inside a hooked function should be quick. */
		if (!flags && nest->depth == 1 && nest->waits[0].lock == lock &&
		    nest->waits[0].flags & LOCKCON_HOOKED)
			return 0;
		return lockcon_tracker_end_nested(context, lock, flags, ended);
	}
	return now;
}

/* When kprobes were last found switched off. A call that began before may have returned unseen. */
extern u64 lockcon_calls_doubted_at;

static inline bool lockcon_is_doubted(const struct lockcon_wait *wait)
{
	return wait->flags & LOCKCON_CALLED && wait->start <= READ_ONCE(lockcon_calls_doubted_at);
}

/* The wait that a sleep of the current task belongs to, or NULL. */
static inline struct lockcon_wait *lockcon_current_wait(void)
{
	struct lockcon_slot *slot = lockcon_slot_of(current);
	unsigned int depth = slot ? min_t(unsigned int, slot->nest.depth, LOCKCON_MAX_NESTING) : 0;

	while (depth--) {
		struct lockcon_wait *wait = &slot->nest.waits[depth];

		if (!(wait->flags & LOCKCON_FOLDED) && !lockcon_is_doubted(wait))
			return wait;
	}
	return NULL;
}

/* For the waits of exit_probes.c. */
void lockcon_tracker_drop_returned(enum lockcon_context context, enum lockcon_type type, u8 hook,
				   u32 sp);
const struct lockcon_wait *lockcon_tracker_find_call(u32 hooks);

typedef void lockcon_waiting_fn(const struct lockcon_wait *wait, const struct lockcon_wait *live,
				void *arg);
const struct lockcon_wait *lockcon_tracker_copy_sleep(const struct task_struct *task,
						      struct lockcon_wait *copy);
void lockcon_tracker_for_each(lockcon_waiting_fn *fn, void *arg);

/* The probes define this. The tracker calls it for a queued wait whose end it has not seen. */
void lockcon_wait_dropped(struct lockcon_wait *wait);

void lockcon_tracker_start(void);
void lockcon_tracker_stop(void);

#endif /* LOCKCON_CORE_TRACKER_H */
