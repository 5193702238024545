/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The locks that are held now, each with when and where it was taken.
 *
 * Locks are released in any order, so a hold is found by its lock and its owner,
 * within a fixed reach of their hash. A spinning lock is owned by a context of a
 * CPU, since the scheduler hands its own from task to task, and it has a place in
 * that CPU's table. A sleeping lock is owned by a task, in a table for all.
 *
 * The hook sees a lock being asked for, and not being got. So a hold begins at
 * the call, is put off if a wait begins, and begins again when that has ended.
 */
#ifndef LOCKCON_HELD_H
#define LOCKCON_HELD_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/jump_label.h>
#include <linux/sched.h>

#include "loss.h"
#include "ticks.h"

#define LOCKCON_HELD_REACH	8
#define LOCKCON_HELD_CPU_BITS	7
#define LOCKCON_HELD_BITS	14

/* @owner is 0 if the place is free, and @start, in ticks, while the owner still waits. */
struct lockcon_hold {
	unsigned long owner;
	unsigned long lock;
	unsigned long caller;
	u64 start;
};

DECLARE_STATIC_KEY_FALSE(lockcon_holds_timed);
extern struct lockcon_hold __percpu *lockcon_cpu_holds;
extern struct lockcon_hold *lockcon_task_holds;

static __always_inline bool lockcon_timing_holds(void)
{
	return static_branch_unlikely(&lockcon_holds_timed);
}

/* The first place within reach. */
static __always_inline struct lockcon_hold *
lockcon_held_home(enum lockcon_context context, unsigned long lock, enum lockcon_type type,
		  unsigned long *owner)
{
	if (!lockcon_may_sleep(type)) {
		*owner = context + 1;
		return this_cpu_ptr(lockcon_cpu_holds) + hash_32(lock, LOCKCON_HELD_CPU_BITS);
	}
	*owner = (unsigned long)current;
	/* Anyone may release a semaphore, and so must be able to find its hold. */
	if (type != LOCKCON_TYPE_SEMAPHORE)
		lock ^= *owner;
	return lockcon_task_holds + hash_32(lock, LOCKCON_HELD_BITS);
}

static __always_inline struct lockcon_hold *lockcon_held_find(struct lockcon_hold *home,
							      unsigned long lock,
							      unsigned long owner)
{
	unsigned int i;

	for (i = 0; i < LOCKCON_HELD_REACH; i++)
		if (likely(READ_ONCE(home[i].owner) == owner && READ_ONCE(home[i].lock) == lock))
			return &home[i];
	return NULL;
}

/*
 * A place for the current context's hold on @lock, whose caller and start are to
 * be filled in. It replaces one whose release was never seen.
 */
static __always_inline struct lockcon_hold *
lockcon_held_claim(enum lockcon_context context, unsigned long lock, enum lockcon_type type)
{
	unsigned long owner;
	struct lockcon_hold *hold, *home = lockcon_held_home(context, lock, type, &owner);

	for (hold = home; hold < home + LOCKCON_HELD_REACH; hold++) {
		/* The acquire pairs with lockcon_held_free(). */
		unsigned long before = cmpxchg_acquire(&hold->owner, 0, owner);

		if (likely(!before || (before == owner && READ_ONCE(hold->lock) == lock))) {
			WRITE_ONCE(hold->lock, lock);
			return hold;
		}
	}
	lockcon_lose(LOCKCON_LOSS_HOLD);
	return NULL;
}

static __always_inline void lockcon_held_free(struct lockcon_hold *hold)
{
	WRITE_ONCE(hold->start, 0);
	/* Pairs with lockcon_held_claim(). */
	smp_store_release(&hold->owner, 0);
}

/* When and where a lock was taken. @start is 0 if that was by a trylock, or before the run. */
struct lockcon_taken {
	u64 start;
	unsigned long caller;
};

struct lockcon_taken lockcon_held_take_semaphore(unsigned long lock);

/* Ends the hold on @lock. */
static __always_inline struct lockcon_taken
lockcon_held_take(enum lockcon_context context, unsigned long lock, enum lockcon_type type)
{
	struct lockcon_taken taken = {};
	struct lockcon_hold *hold;
	unsigned long owner;

	if (unlikely(type == LOCKCON_TYPE_SEMAPHORE))
		return lockcon_held_take_semaphore(lock);

	hold = lockcon_held_home(context, lock, type, &owner);
	hold = lockcon_held_find(hold, lock, owner);
	if (hold) {
		taken = (struct lockcon_taken){ hold->start, hold->caller };
		lockcon_held_free(hold);
	}
	return taken;
}

void lockcon_held_wait_begins(const struct lockcon_wait *wait);
void lockcon_held_wait_ends(const struct lockcon_wait *wait);

int lockcon_held_start(void);
void lockcon_held_stop(void);

#endif /* LOCKCON_HELD_H */
