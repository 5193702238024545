// SPDX-License-Identifier: GPL-2.0
/* The rarer operations on the held locks; see held_locks.h. */
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/rwsem.h>
#include <linux/sched/clock.h>
#include <linux/vmalloc.h>

#include "core/held_locks.h"
#include "core/waiter_hash.h"

#define TABLE_SIZE(bits)	((BIT(bits) + LOCKCON_HELD_REACH) * sizeof(struct lockcon_hold))

/* From kernel/locking/rwsem.c. They only steer a search, which then compares the owner. */
#define RWSEM_OWNER_FLAGS	7UL
#define RWSEM_READER_SHIFT	8

DEFINE_STATIC_KEY_FALSE(lockcon_holds_timed);
struct lockcon_hold __percpu *lockcon_cpu_holds __read_mostly;
struct lockcon_hold *lockcon_task_holds __read_mostly;

#define for_each_bucket(hold, home) \
	for (hold = (home); hold < (home) + LOCKCON_HELD_REACH; hold++)

static struct lockcon_hold *claim_at(struct lockcon_hold *home, unsigned long owner,
				     unsigned long lock)
{
	struct lockcon_hold *hold;

	for_each_bucket(hold, home)
		/* The acquire pairs with lockcon_held_free(). */
		if (!cmpxchg_acquire(&hold->owner, 0, owner))
			return lockcon_held_fill(hold, lock);
	lockcon_lose(LOCKCON_LOSS_HOLD);
	return NULL;
}

static struct lockcon_hold *unowned_home(unsigned long lock)
{
	return lockcon_task_holds + hash_32(lock, LOCKCON_HELD_BITS);
}

/* One task may hold a counting semaphore several times, and each hold has its own bucket. */
struct lockcon_hold *lockcon_held_claim_unowned(unsigned long lock)
{
	return claim_at(unowned_home(lock), (unsigned long)current, lock);
}

/* The current task's latest hold on an unowned lock, or NULL. One that waits has no start. */
static struct lockcon_hold *latest_unowned(unsigned long lock)
{
	struct lockcon_hold *hold, *latest = NULL, *home = unowned_home(lock);

	for_each_bucket(hold, home)
		if (READ_ONCE(hold->owner) == (unsigned long)current &&
		    READ_ONCE(hold->lock) == lock &&
		    (!latest || READ_ONCE(hold->start) - 1 > READ_ONCE(latest->start) - 1))
			latest = hold;
	return latest;
}

/* Ends @hold, which may be another task's. Of two that try at once, one gets to count it. */
static struct lockcon_taken seize(struct lockcon_hold *hold, u64 start)
{
	struct lockcon_taken taken = { start, READ_ONCE(hold->caller), READ_ONCE(hold->pid) };

	if (!start || cmpxchg64(&hold->start, start, 0) != start)
		return (struct lockcon_taken){};
	lockcon_held_free(hold);
	if (taken.taker == current->pid)
		taken.taker = 0;
	return taken;
}

/* The current task's own hold, or else the oldest. */
static struct lockcon_taken take_unowned(unsigned long lock)
{
	struct lockcon_hold *hold, *oldest = NULL, *home = unowned_home(lock);
	u64 oldest_start = U64_MAX;

	for_each_bucket(hold, home) {
		u64 start = READ_ONCE(hold->start);

		/* An odd owner holds the spinlock inside, which has the same address. */
		if (!start || READ_ONCE(hold->lock) != lock || READ_ONCE(hold->owner) & 1)
			continue;
		if (READ_ONCE(hold->owner) == (unsigned long)current)
			return seize(hold, start);
		if (start < oldest_start) {
			oldest = hold;
			oldest_start = start;
		}
	}
	return oldest ? seize(oldest, oldest_start) : (struct lockcon_taken){};
}

/* For an rwsem that the current task is about to release, so it is alive, and has not taken. */
static struct lockcon_taken take_from_other(unsigned long lock, enum lockcon_type type)
{
#ifndef CONFIG_PREEMPT_RT
	const struct rw_semaphore *sem = (void *)lock;
	unsigned long owner = atomic_long_read(&sem->owner) & ~RWSEM_OWNER_FLAGS;
	struct lockcon_hold *hold = owner >= PAGE_SIZE ? lockcon_held_find(owner, lock) : NULL;

	if (hold && type == LOCKCON_TYPE_RWSEM_W)
		return seize(hold, READ_ONCE(hold->start));
	/*
	 * The owner field names the latest reader, who need not be the one that is being
	 * released. But if the last reader is leaving, no hold can outlast this.
	 */
	if (hold && !READ_ONCE(hold->nested) &&
	    atomic_long_read(&sem->count) >> RWSEM_READER_SHIFT == 1 &&
	    seize(hold, READ_ONCE(hold->start)).start)
		lockcon_lose(LOCKCON_LOSS_HOLD);
#endif
	return (struct lockcon_taken){};
}

/*
 * Each hold inside @first has an owner of its own, which lies within the same task_struct.
 * A reader gets a second first hold on a lock if a nearer bucket has fallen free, so the
 * owner depends on the bucket of @first too.
 */
static unsigned long nested_owner(const struct lockcon_hold *first)
{
	unsigned long owner = READ_ONCE(first->owner);
	unsigned long bucket = first - lockcon_held_home(owner, first->lock);

	return owner + (bucket * (LOCKCON_HELD_MAX_NESTED + 1) + first->nested) * sizeof(long);
}

/* NULL if there was no room for it. */
static struct lockcon_hold *innermost(struct lockcon_hold *first)
{
	return first && first->nested ? lockcon_held_find(nested_owner(first), first->lock) : first;
}

/* Frees the innermost hold, and leaves a copy of it in @copy; all zeroes if it had no bucket. */
static void pop(struct lockcon_hold *first, struct lockcon_hold *copy)
{
	struct lockcon_hold *hold = innermost(first);

	/* Another task may be seizing the hold, and then it is counted twice at worst. */
	*copy = hold ? data_race(*hold) : (struct lockcon_hold){};
	if (first->nested)
		first->nested--;
	if (hold)
		lockcon_held_free(hold);
}

/* The owner of @first is taking the same lock again. */
struct lockcon_hold *lockcon_held_claim_again(struct lockcon_hold *first, enum lockcon_type type)
{
	struct lockcon_hold copy;

	if (lockcon_is_shared(type) && first->nested < LOCKCON_HELD_MAX_NESTED) {
		first->nested++;
		return claim_at(lockcon_held_home(nested_owner(first), first->lock),
				nested_owner(first), first->lock);
	}

	/* These cannot all be held still: their releases were not seen. */
	while (first->nested) {
		pop(first, &copy);
		if (copy.start)
			lockcon_lose(LOCKCON_LOSS_HOLD);
	}
	if (xchg(&first->start, 0))
		lockcon_lose(LOCKCON_LOSS_HOLD);
	return lockcon_held_fill(first, first->lock);
}

/*
 * When a doubtful @hold began, if its task has been switched out since the call; 0 if that is
 * not known. Nobody is switched out with a spinning lock, so that was got after the task last
 * came onto a CPU. So was a sleeping lock, if the one switch is the one that was due.
 */
static u64 start_after_switch(const struct lockcon_hold *hold, enum lockcon_type type)
{
#ifdef CONFIG_SCHED_INFO
	if (!lockcon_may_sleep(type) || (u16)(lockcon_own_switches() - hold->switches) == 1) {
		u64 running = lockcon_elapsed(current->sched_info.last_arrival, local_clock());
		u64 now = lockcon_ticks();

		return now - min(lockcon_ns_to_ticks(running), lockcon_elapsed(hold->start, now));
	}
#endif
	lockcon_lose(LOCKCON_LOSS_HOLD);
	return 0;
}

/* lockcon_held_take(), for all but a plain hold. @first is what that has found. */
struct lockcon_taken lockcon_held_take_slowly(enum lockcon_context context, unsigned long lock,
					      enum lockcon_type type, struct lockcon_hold *first)
{
	struct lockcon_hold hold;

	if (lockcon_is_unowned(type))
		return take_unowned(lock);
	if (!first && (type == LOCKCON_TYPE_RWSEM_R || type == LOCKCON_TYPE_RWSEM_W))
		return take_from_other(lock, type);
	if (!first)
		return (struct lockcon_taken){};

	pop(first, &hold);
	if (hold.start && hold.doubtful && hold.switches != lockcon_own_switches())
		hold.start = start_after_switch(&hold, type);
	return (struct lockcon_taken){ hold.start, hold.caller };
}

static struct lockcon_hold *find_first(enum lockcon_context context, unsigned long lock,
				       enum lockcon_type type)
{
	return lockcon_is_unowned(type) ? latest_unowned(lock) :
					  lockcon_held_find_own(context, lock, type);
}

/* Gives up on the current context's latest hold on @lock, as a loss. False if there is none. */
bool lockcon_held_forget(enum lockcon_context context, unsigned long lock, enum lockcon_type type)
{
	struct lockcon_hold *first = find_first(context, lock, type), copy;

	if (first) {
		pop(first, &copy);
		lockcon_lose(LOCKCON_LOSS_HOLD);
	}
	return first;
}

static struct lockcon_hold *first_wanted_by(const struct lockcon_wait *wait)
{
	struct lockcon_hold *first = find_first(wait->context, wait->lock, wait->type);

	if (!first && IS_ENABLED(CONFIG_PREEMPT_RT) && wait->type == LOCKCON_TYPE_RT_MUTEX)
		return find_first(wait->context, wait->lock - LOCKCON_RT_MUTEX_OFFSET, wait->type);
	return first;
}

void lockcon_held_wait_begins(const struct lockcon_wait *wait)
{
	struct lockcon_hold *hold = innermost(first_wanted_by(wait));

	if (hold)
		WRITE_ONCE(hold->start, 0);
}

void lockcon_held_wait_ends(const struct lockcon_wait *wait)
{
	struct lockcon_hold *first = first_wanted_by(wait), *hold = innermost(first), copy;

	if (first && wait->flags & LOCKCON_FAILED) {
		pop(first, &copy);
	} else if (hold) {
		hold->doubtful = false;
		WRITE_ONCE(hold->start, lockcon_ticks());
	}
}

static void free_tables(void)
{
	free_percpu(lockcon_cpu_holds);
	vfree(lockcon_task_holds);
}

int lockcon_held_start(void)
{
	lockcon_cpu_holds = __alloc_percpu(TABLE_SIZE(LOCKCON_HELD_CPU_BITS), SMP_CACHE_BYTES);
	lockcon_task_holds = vzalloc(TABLE_SIZE(LOCKCON_HELD_BITS));
	if (!lockcon_cpu_holds || !lockcon_task_holds) {
		free_tables();
		return -ENOMEM;
	}
	lockcon_ticks_choose();
	static_branch_enable(&lockcon_holds_timed);
	return 0;
}

/* A hook that is still attached must ask lockcon_timing_holds(), with preemption off. */
void lockcon_held_stop(void)
{
	static_branch_disable(&lockcon_holds_timed);
	synchronize_rcu();
	free_tables();
}
