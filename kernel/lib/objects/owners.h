/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_OBJECTS_OWNERS_H
#define LOCKCON_OBJECTS_OWNERS_H

#include <linux/lockcon.h>

#include "lib/naming/slab_object.h"

#define LOCKCON_OWNER_BITS	16

struct task_struct;

/**
 * struct lockcon_owners - a cache from a process's structures to its pid; all zeroes when empty
 * @pids: in the initial namespace; the reader writes them, and the probes read them
 * @missed: a probe has met an object whose owner is not in @pids
 * @refreshed: when @pids were last brought up to date; only the reader uses it
 */
struct lockcon_owners {
	pid_t pids[1 << LOCKCON_OWNER_BITS];
	bool missed;
	u64 refreshed;
};

/* These are safe in any context, and need RCU. */
enum lockcon_object_type lockcon_part_of(const struct task_struct *task, unsigned long address);
struct task_struct *lockcon_owner_find(struct lockcon_owners *owners, unsigned long object,
				       const union lockcon_slab_object *slab);

/* These may sleep. */
void lockcon_owners_refresh(struct lockcon_owners *owners);
void lockcon_owners_catch_up(struct lockcon_owners *owners);

#endif /* LOCKCON_OBJECTS_OWNERS_H */
