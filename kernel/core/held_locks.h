/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The locks that are held now, each with when and where it was taken.
 *
 * Locks are released in any order, so holds are kept in hash tables with bounded linear
 * probing, keyed by lock and owner. A sleeping lock is owned by a task, in one table for
 * all CPUs. A spinning lock is owned by a context of a CPU, in that CPU's table, since the
 * scheduler hands its own locks from task to task. But if the task can still change CPU
 * before it gets a spinning lock, then that hold too is the task's.
 *
 * A bucket is claimed with cmpxchg() on its owner, and only that owner then writes it. The
 * exception is a lock that another task releases, which takes the start with cmpxchg().
 *
 * ftrace fires on entry to a lock function, before the lock is acquired. So a hold's clock
 * starts there, is cleared if a wait begins, and starts again when the wait ends.
 */
#ifndef LOCKCON_CORE_HELD_LOCKS_H
#define LOCKCON_CORE_HELD_LOCKS_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/jump_label.h>
#include <linux/sched.h>

#include "core/backend.h"
#include "core/loss.h"
#include "core/ticks.h"
#include "core/tracker.h"

#define LOCKCON_HELD_REACH	8
#define LOCKCON_HELD_CPU_BITS	7
#define LOCKCON_HELD_BITS	14
#define LOCKCON_HELD_MAX_NESTED	31

/**
 * struct lockcon_hold - one hold
 * @owner: stands for a task or a context, and is never followed; 0 if the bucket is free
 * @lock: the lock's address
 * @caller: who asked for the lock
 * @start: in ticks; 0 while the owner still waits
 * @pid: the task that took the lock
 * @switches: with @doubtful, the low bits of that task's count of context switches
 * @nested: how many more times the owner has taken the lock to read; each has a bucket too
 * @doubtful: the task may have lost its CPU after @start, and before it had the lock
 */
struct lockcon_hold {
	unsigned long owner;
	unsigned long lock;
	unsigned long caller;
	u64 start;
	pid_t pid;
	u16 switches;
	u8 nested;
	bool doubtful;
};

/**
 * struct lockcon_taken - a hold that has ended
 * @start: in ticks; 0 if the lock was taken by a trylock or before the run, or the hold is lost
 * @caller: who asked for the lock
 * @taker: the pid of the task that did, if that is not the current task; else 0
 */
struct lockcon_taken {
	u64 start;
	unsigned long caller;
	pid_t taker;
};

DECLARE_STATIC_KEY_FALSE(lockcon_holds_timed);
extern struct lockcon_hold __percpu *lockcon_cpu_holds;
extern struct lockcon_hold *lockcon_task_holds;

struct lockcon_hold *lockcon_held_claim_unowned(unsigned long lock);
struct lockcon_hold *lockcon_held_claim_again(struct lockcon_hold *first, enum lockcon_type type);
struct lockcon_taken lockcon_held_take_slowly(enum lockcon_context context, unsigned long lock,
					      enum lockcon_type type, struct lockcon_hold *first);

static __always_inline bool lockcon_timing_holds(void)
{
	return static_branch_unlikely(&lockcon_holds_timed);
}

/* The patch reports a lock once it has been got, so there a hold has no wait in it. */
static __always_inline bool lockcon_holds_await_waits(void)
{
	return !LOCKCON_PATCHED && lockcon_timing_holds();
}

/* Whether @context can lose its CPU between the hook of a spinning lock and the lock itself. */
static __always_inline bool lockcon_may_be_preempted(enum lockcon_context context)
{
	return !LOCKCON_PATCHED && IS_ENABLED(CONFIG_PREEMPTION) && lockcon_uses_slot(context);
}

/* A sleeping lock may have the address of the spinlock inside it, so their owners differ. */
static __always_inline unsigned long lockcon_task_owner(enum lockcon_type type)
{
	return (unsigned long)current + !lockcon_may_sleep(type);
}

static __always_inline unsigned long lockcon_cpu_owner(enum lockcon_context context)
{
	return context + 1;
}

/* The first bucket within reach. */
static __always_inline struct lockcon_hold *lockcon_held_home(unsigned long owner,
							      unsigned long lock)
{
	lock ^= owner;
	if (owner < PAGE_SIZE)
		return this_cpu_ptr(lockcon_cpu_holds) + hash_32(lock, LOCKCON_HELD_CPU_BITS);
	return lockcon_task_holds + hash_32(lock, LOCKCON_HELD_BITS);
}

static __always_inline struct lockcon_hold *lockcon_held_find(unsigned long owner,
							      unsigned long lock)
{
	struct lockcon_hold *home = lockcon_held_home(owner, lock);
	unsigned int i;

	for (i = 0; i < LOCKCON_HELD_REACH; i++)
		if (likely(READ_ONCE(home[i].owner) == owner && READ_ONCE(home[i].lock) == lock))
			return &home[i];
	return NULL;
}

/* The current context's outermost hold on @lock, which is not an unowned one; or NULL. */
static __always_inline struct lockcon_hold *
lockcon_held_find_own(enum lockcon_context context, unsigned long lock, enum lockcon_type type)
{
	struct lockcon_hold *hold = NULL;

	if (lockcon_may_sleep(type) || lockcon_may_be_preempted(context))
		hold = lockcon_held_find(lockcon_task_owner(type), lock);
	if (hold || lockcon_may_sleep(type))
		return hold;
	return lockcon_held_find(lockcon_cpu_owner(context), lock);
}

static __always_inline struct lockcon_hold *lockcon_held_fill(struct lockcon_hold *hold,
							      unsigned long lock)
{
	WRITE_ONCE(hold->lock, lock);
	WRITE_ONCE(hold->pid, current->pid);
	hold->switches = 0;
	hold->nested = 0;
	hold->doubtful = false;
	return hold;
}

/*
 * A bucket for the current context's hold on @lock, whose caller and start are to
 * be filled in. @may_move: the task can change CPU before it has the lock.
 */
static __always_inline struct lockcon_hold *
lockcon_held_claim(enum lockcon_context context, unsigned long lock, enum lockcon_type type,
		   bool may_move)
{
	unsigned long owner = lockcon_may_sleep(type) || may_move ? lockcon_task_owner(type) :
								    lockcon_cpu_owner(context);
	struct lockcon_hold *hold, *home = lockcon_held_home(owner, lock);

	if (unlikely(lockcon_is_unowned(type)))
		return lockcon_held_claim_unowned(lock);
	/* The outer hold of a reader may be in the other table. */
	if (unlikely(type == LOCKCON_TYPE_RWLOCK_R)) {
		hold = lockcon_held_find_own(context, lock, type);
		if (hold)
			return lockcon_held_claim_again(hold, type);
	}

	for (hold = home; hold < home + LOCKCON_HELD_REACH; hold++) {
		/* The acquire pairs with lockcon_held_free(). */
		unsigned long before = cmpxchg_acquire(&hold->owner, 0, owner);

		if (likely(!before))
			return lockcon_held_fill(hold, lock);
		if (before == owner && READ_ONCE(hold->lock) == lock)
			return lockcon_held_claim_again(hold, type);
	}
	lockcon_lose(LOCKCON_LOSS_HOLD);
	return NULL;
}

static __always_inline u16 lockcon_own_switches(void)
{
	return current->nvcsw + current->nivcsw;
}

/* Notes that the current task may lose its CPU before it has the lock of @hold. */
static __always_inline void lockcon_held_doubt(struct lockcon_hold *hold)
{
	hold->doubtful = true;
	hold->switches = lockcon_own_switches();
}

static __always_inline void lockcon_held_free(struct lockcon_hold *hold)
{
	WRITE_ONCE(hold->start, 0);
	/* Pairs with lockcon_held_claim(). */
	smp_store_release(&hold->owner, 0);
}

/* Ends the hold on @lock, which the current context is about to release. */
static __always_inline struct lockcon_taken
lockcon_held_take(enum lockcon_context context, unsigned long lock, enum lockcon_type type)
{
	struct lockcon_hold *hold = NULL;
	struct lockcon_taken taken;

	if (likely(!lockcon_is_unowned(type)))
		hold = lockcon_held_find_own(context, lock, type);
	if (unlikely(!hold || hold->nested ||
		     (hold->doubtful && hold->switches != lockcon_own_switches())))
		return lockcon_held_take_slowly(context, lock, type, hold);

	taken = (struct lockcon_taken){ READ_ONCE(hold->start), hold->caller };
	lockcon_held_free(hold);
	return taken;
}

bool lockcon_held_forget(enum lockcon_context context, unsigned long lock, enum lockcon_type type);
void lockcon_held_wait_begins(const struct lockcon_wait *wait);
void lockcon_held_wait_ends(const struct lockcon_wait *wait);

int lockcon_held_start(void);
void lockcon_held_stop(void);

#endif /* LOCKCON_CORE_HELD_LOCKS_H */
