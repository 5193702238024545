/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SLOT_H
#define LOCKCON_SLOT_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/cache.h>
#include <linux/sched.h>
#include <asm/local64.h>

#include "wait.h"

#define LOCKCON_MAX_NESTING	4
#define LOCKCON_SLOT_BITS	13
#define LOCKCON_NR_SLOTS	BIT(LOCKCON_SLOT_BITS)

/* Waits in flight, outermost first. */
struct lockcon_nest {
	unsigned int depth;
	struct lockcon_wait waits[LOCKCON_MAX_NESTING];
};

/**
 * struct lockcon_slot - the waits of one task that may sleep
 * @owner: the task, or NULL; compared, and never followed
 * @displaced: how many tasks hash to this slot and own a later one
 * @spent: the time of the waits that have ended on the owner's watch
 * @nest: the owner's waits
 */
struct lockcon_slot {
	struct task_struct *owner;
	atomic_t displaced;
	local64_t spent;
	struct lockcon_nest nest;
} ____cacheline_aligned;

extern struct lockcon_slot *lockcon_slots;

struct lockcon_slot *lockcon_slot_find(const struct task_struct *task);
struct lockcon_slot *lockcon_slot_claim(void);
void lockcon_slot_release(struct lockcon_slot *slot);

#endif /* LOCKCON_SLOT_H */
