// SPDX-License-Identifier: GPL-2.0
/* The slots of tasks whose home was taken. */
#include "core/task_slot.h"

#define REACH	32

struct lockcon_slot *lockcon_slots;

static struct lockcon_slot *nth_choice(const struct task_struct *task, unsigned int n)
{
	return &lockcon_slots[(lockcon_slot_hash(task) + n) % LOCKCON_NR_SLOTS];
}

struct lockcon_slot *lockcon_slot_find_displaced(const struct task_struct *task)
{
	unsigned int n;

	for (n = 1; n < REACH; n++)
		if (READ_ONCE(nth_choice(task, n)->owner) == task)
			return nth_choice(task, n);
	return NULL;
}

struct lockcon_slot *lockcon_slot_claim_displaced(void)
{
	unsigned int n;

	for (n = 1; n < REACH; n++) {
		if (lockcon_slot_take(nth_choice(current, n))) {
			atomic_inc(&lockcon_slot_home(current)->displaced);
			return nth_choice(current, n);
		}
	}
	return NULL;
}
