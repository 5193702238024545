// SPDX-License-Identifier: GPL-2.0
/*
 * Room for a task's waits, which a module cannot add to task_struct.
 *
 * A task owns a slot only while it waits, so there is nothing to do at fork or
 * exit. It takes the first free one within a fixed reach of its hash. Only the
 * task itself claims, looks for and releases its slot; an interrupt that lands
 * on it may look too. So no one asks about a key that another CPU is changing,
 * and the one race is between two tasks for a free slot.
 */
#include <linux/hash.h>

#include "slot.h"

#define REACH	32

struct lockcon_slot *lockcon_slots;

static struct lockcon_slot *nth_choice(const struct task_struct *task, unsigned int n)
{
	return &lockcon_slots[(hash_ptr(task, LOCKCON_SLOT_BITS) + n) % LOCKCON_NR_SLOTS];
}

/* @task's slot, or NULL. Only the current task's stays so. */
struct lockcon_slot *lockcon_slot_find(const struct task_struct *task)
{
	struct lockcon_slot *slot = nth_choice(task, 0);
	unsigned int n;

	if (READ_ONCE(slot->owner) == task)
		return slot;
	if (likely(!atomic_read(&slot->displaced)))
		return NULL;

	for (n = 1; n < REACH; n++) {
		slot = nth_choice(task, n);
		if (READ_ONCE(slot->owner) == task)
			return slot;
	}
	return NULL;
}

/* A slot for the current task, which has none; NULL if none is free. */
struct lockcon_slot *lockcon_slot_claim(void)
{
	unsigned int n;

	for (n = 0; n < REACH; n++) {
		struct lockcon_slot *slot = nth_choice(current, n);

		/* The acquire pairs with lockcon_slot_release(). */
		if (READ_ONCE(slot->owner) || cmpxchg_acquire(&slot->owner, NULL, current))
			continue;
		if (n)
			atomic_inc(&nth_choice(current, 0)->displaced);
		return slot;
	}
	return NULL;
}

void lockcon_slot_release(struct lockcon_slot *slot)
{
	struct lockcon_slot *home = nth_choice(current, 0);

	/* Hands an empty nest to the next lockcon_slot_claim(). */
	smp_store_release(&slot->owner, NULL);
	if (slot != home)
		atomic_dec(&home->displaced);
}
