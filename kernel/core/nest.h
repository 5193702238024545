/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A nest is a stack of the waits in flight, one inside another. It has one writer, which
 * the recursion guard keeps from interrupting itself. Other CPUs only take copies, and
 * use each wait's start as a sequence count to tell whether the copy is whole.
 *
 * A wait is timed on its nest's own clock, which stands still during inner waits:
 *
 *	clock = now - nest->spent
 *
 * While a wait is open, wait->time = -clock(begin). Adding clock(end) gives its self time.
 * wait->spin is kept in the same way. For example, a wait from 100 ns to 200 ns with an
 * inner wait of 30 ns has time = -100, and then -100 + (200 - 30) = 70.
 */
#ifndef LOCKCON_CORE_NEST_H
#define LOCKCON_CORE_NEST_H

#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <asm/barrier.h>
#include <asm/local64.h>

#include "core/wait.h"
#include "core/waiter_hash.h"

#define LOCKCON_MAX_NESTING	4

/**
 * struct lockcon_nest - the open waits of one task, or of one context of a CPU
 * @spent: nanoseconds in the waits that have ended inside it; interrupts on its CPU add to it
 * @depth: how many waits are open; only the nest's owner writes it
 * @waits: outermost first; only the owner writes them, and any CPU may copy them
 */
struct lockcon_nest {
	local64_t spent;
	unsigned int depth;
	struct lockcon_wait waits[LOCKCON_MAX_NESTING];
};

/* Reads real time into @now, and returns @nest's own. */
static __always_inline u64 lockcon_nest_clock(struct lockcon_nest *nest, u64 *now)
{
	u64 before = local64_read(&nest->spent), after;

	*now = lockcon_now();
	after = local64_read(&nest->spent);
	/* An interrupt has waited, and it may have come after the reading. */
	if (unlikely(after != before))
		*now = lockcon_now();
	return *now - after;
}

/* Opens a wait in @nest, which has @depth of them. */
static __always_inline struct lockcon_wait *
lockcon_nest_push(struct lockcon_nest *nest, unsigned int depth, enum lockcon_context context,
		  unsigned long lock, enum lockcon_type type, unsigned int flags)
{
	struct lockcon_wait *wait = &nest->waits[depth];
	u64 clock, now;

	nest->depth = depth + 1;
	wait->lock = lock;
	wait->caller = 0;
	wait->stack = 0;
	wait->sleeps = current->nvcsw;
	wait->pid = current->pid;
	wait->cpu = smp_processor_id();
	wait->type = type;
	wait->context = context;
	wait->flags = flags;
	wait->queued = 0;

	clock = lockcon_nest_clock(nest, &now);
	wait->time = -clock;
	wait->spin = flags & LOCKCON_SPINNING ? -clock : 0;
	/* Publishes the wait; pairs with copy_wait(). */
	smp_store_release(&wait->start, now);
	return wait;
}

/* Copies @wait to @ended, as it is if it ends now, and returns real time. */
static __always_inline u64 lockcon_nest_measure(struct lockcon_nest *nest,
						const struct lockcon_wait *wait,
						struct lockcon_wait *ended)
{
	u64 now, clock = lockcon_nest_clock(nest, &now);

	*ended = *wait;
	ended->time = max_t(s64, wait->time + clock, 0);
	if (wait->flags & LOCKCON_SPINNING)
		ended->spin += clock;
	if (unlikely(ended->spin > ended->time))
		ended->spin = clamp_t(s64, ended->spin, 0, ended->time);
	return now;
}

/* Drops the innermost wait, which leaves @depth of them. */
static __always_inline void lockcon_nest_pop(struct lockcon_nest *nest, unsigned int depth)
{
	struct lockcon_wait *wait = &nest->waits[depth];

	nest->depth = depth;
	if (unlikely(wait->flags & LOCKCON_IN_HASH))
		lockcon_waiter_hash_add(wait->lock, wait->type, -1);
	WRITE_ONCE(wait->start, 0);
	/* Mark the entry unused before it is filled again; pairs with lockcon_still_waiting(). */
	smp_wmb();
}

/* Whether the wait that began at @start is still in @live, after all that was read before. */
static inline bool lockcon_still_waiting(const struct lockcon_wait *live, u64 start)
{
	/* Pairs with lockcon_nest_pop(). */
	smp_rmb();
	return READ_ONCE(live->start) == start;
}

#endif /* LOCKCON_CORE_NEST_H */
