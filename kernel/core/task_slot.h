/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Room for a task's waits, which a module cannot add to task_struct.
 *
 * A task owns a slot only while it waits, so there is nothing to do at fork or
 * exit. The slots are a hash table with bounded linear probing: a task takes the
 * first free slot within 32 of its home slot. Only the task itself claims, looks
 * for and releases its slot; an interrupt that lands on the task may look too. So
 * the one race is between two tasks for a free slot, which cmpxchg() settles.
 */
#ifndef LOCKCON_CORE_TASK_SLOT_H
#define LOCKCON_CORE_TASK_SLOT_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/cache.h>
#include <linux/hash.h>

#include "core/nest.h"

#define LOCKCON_SLOT_BITS	13
#define LOCKCON_NR_SLOTS	BIT(LOCKCON_SLOT_BITS)

/**
 * struct lockcon_slot - the waits of one task that may sleep
 * @owner: the task, or NULL; claimed with cmpxchg(), compared, and never followed
 * @displaced: how many tasks hash to this slot and own a later one; atomic
 * @nest: the owner's waits; only the owner writes them
 */
struct lockcon_slot {
	struct task_struct *owner;
	atomic_t displaced;
	struct lockcon_nest nest;
} ____cacheline_aligned;

extern struct lockcon_slot *lockcon_slots;

int lockcon_slots_init(void);
void lockcon_slots_exit(void);
void lockcon_slots_clear(void);

struct lockcon_slot *lockcon_slot_find_displaced(const struct task_struct *task);
struct lockcon_slot *lockcon_slot_claim_displaced(void);

static __always_inline u32 lockcon_slot_hash(const struct task_struct *task)
{
	return hash_32((unsigned long)task, LOCKCON_SLOT_BITS);
}

static __always_inline struct lockcon_slot *lockcon_slot_home(const struct task_struct *task)
{
	return &lockcon_slots[lockcon_slot_hash(task)];
}

/* The slot of @task, whose home is @home, or NULL. Only the current task's stays so. */
static __always_inline struct lockcon_slot *lockcon_slot_find(struct lockcon_slot *home,
							      const struct task_struct *task)
{
	if (READ_ONCE(home->owner) == task)
		return home;
	return likely(!atomic_read(&home->displaced)) ? NULL : lockcon_slot_find_displaced(task);
}

static inline struct lockcon_slot *lockcon_slot_of(const struct task_struct *task)
{
	return lockcon_slot_find(lockcon_slot_home(task), task);
}

/* False only if @task has no slot. It calls nothing, so its caller need save no registers. */
static __always_inline bool lockcon_may_have_slot(const struct task_struct *task)
{
	const struct lockcon_slot *home = lockcon_slot_home(task);

	return READ_ONCE(home->owner) == task || atomic_read(&home->displaced);
}

static __always_inline bool lockcon_slot_take(struct lockcon_slot *slot)
{
	/* The acquire pairs with lockcon_slot_release(). */
	return !READ_ONCE(slot->owner) && !cmpxchg_acquire(&slot->owner, NULL, current);
}

/* A slot for the current task, which has none; NULL if none is free. */
static __always_inline struct lockcon_slot *lockcon_slot_claim(struct lockcon_slot *home)
{
	return likely(lockcon_slot_take(home)) ? home : lockcon_slot_claim_displaced();
}

static __always_inline void lockcon_slot_release(struct lockcon_slot *home,
						 struct lockcon_slot *slot)
{
	/* Hands an empty nest to the next lockcon_slot_take(). */
	smp_store_release(&slot->owner, NULL);
	if (unlikely(slot != home))
		atomic_dec(&home->displaced);
}

#endif /* LOCKCON_CORE_TASK_SLOT_H */
