// SPDX-License-Identifier: GPL-2.0
/* The rarer operations on the held locks; see held.h. */
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/vmalloc.h>

#include "held.h"
#include "marks.h"

#define TABLE_SIZE(bits)	((BIT(bits) + LOCKCON_HELD_REACH) * sizeof(struct lockcon_hold))

DEFINE_STATIC_KEY_FALSE(lockcon_holds_timed);
struct lockcon_hold __percpu *lockcon_cpu_holds __read_mostly;
struct lockcon_hold *lockcon_task_holds __read_mostly;

/* The current task's own hold, or else the oldest. */
struct lockcon_taken lockcon_held_take_semaphore(unsigned long lock)
{
	struct lockcon_hold *home, *hold, *chosen = NULL;
	struct lockcon_taken taken = {};
	unsigned long owner;

	home = lockcon_held_home(LOCKCON_CONTEXT_TASK, lock, LOCKCON_TYPE_SEMAPHORE, &owner);
	for (hold = home; hold < home + LOCKCON_HELD_REACH; hold++) {
		u64 start = READ_ONCE(hold->start);

		if (!start || READ_ONCE(hold->lock) != lock)
			continue;
		if (!chosen || start < taken.start || READ_ONCE(hold->owner) == owner) {
			chosen = hold;
			taken.start = start;
			taken.caller = READ_ONCE(hold->caller);
		}
		if (READ_ONCE(hold->owner) == owner)
			break;
	}

	/* Of two that release at once, one gets to count it. */
	if (!chosen || cmpxchg64(&chosen->start, taken.start, 0) != taken.start)
		return (struct lockcon_taken){};
	lockcon_held_free(chosen);
	return taken;
}

static struct lockcon_hold *find(const struct lockcon_wait *wait, unsigned long lock)
{
	unsigned long owner;
	struct lockcon_hold *home = lockcon_held_home(wait->context, lock, wait->type, &owner);

	return lockcon_held_find(home, lock, owner);
}

static struct lockcon_hold *hold_wanted_by(const struct lockcon_wait *wait)
{
	struct lockcon_hold *hold = find(wait, wait->lock);

	if (!hold && IS_ENABLED(CONFIG_PREEMPT_RT) && wait->type == LOCKCON_TYPE_RT_MUTEX)
		return find(wait, wait->lock - LOCKCON_RT_MUTEX_OFFSET);
	return hold;
}

void lockcon_held_wait_begins(const struct lockcon_wait *wait)
{
	struct lockcon_hold *hold = hold_wanted_by(wait);

	if (hold)
		WRITE_ONCE(hold->start, 0);
}

void lockcon_held_wait_ends(const struct lockcon_wait *wait)
{
	struct lockcon_hold *hold = hold_wanted_by(wait);

	if (hold && wait->flags & LOCKCON_FAILED)
		lockcon_held_free(hold);
	else if (hold)
		WRITE_ONCE(hold->start, lockcon_ticks());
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
