// SPDX-License-Identifier: GPL-2.0
/* Allocates the slots, and searches them when a task's home slot is taken; see task_slot.h. */
#include <linux/string.h>
#include <linux/vmalloc.h>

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

/* No probe may be running. */
void lockcon_slots_clear(void)
{
	memset(lockcon_slots, 0, LOCKCON_NR_SLOTS * sizeof(*lockcon_slots));
}

int lockcon_slots_init(void)
{
	lockcon_slots = vzalloc(LOCKCON_NR_SLOTS * sizeof(*lockcon_slots));
	return lockcon_slots ? 0 : -ENOMEM;
}

void lockcon_slots_exit(void)
{
	vfree(lockcon_slots);
}
