/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_DESCRIBE_DESCRIBE_H
#define LOCKCON_DESCRIBE_DESCRIBE_H

#include "core/wait.h"
#include "lib/naming/slab_object.h"
#include "lib/sleeps/peers.h"

struct lockcon_objects;
struct pid_namespace;

/**
 * struct lockcon_view - what one reader is to be told of a wait
 * @pid_ns: the reader's, or NULL for the initial one
 * @objects: the reader's; needed for objects and processes
 * @keys: those of LOCKCON_KEY_OBJECT, LOCKCON_KEY_PROCESS and LOCKCON_KEY_CALL that are wanted
 */
struct lockcon_view {
	struct pid_namespace *pid_ns;
	struct lockcon_objects *objects;
	u32 keys;
};

/**
 * struct lockcon_description - where a description goes; the caller sets the first four
 * @key: the task and its wait. Its place is a role or 0, and its stack is the wait's or 0.
 * @slab: the lock's slab object, whose size is 0 if there is none; may be NULL
 * @ips: the task's stack; may be NULL
 * @max_ips: how many addresses fit there
 * @nr_ips: how many there are; 0 if the task was on a CPU
 * @in_lock: the task has stopped in the locking code, whose frames are left out
 * @folio_flags: of the folio that a blocked task waits on
 * @is_refault: that folio is being read back soon after its eviction
 * @peer: of a blocked task, if objects are wanted
 */
struct lockcon_description {
	struct lockcon_key2 *key;
	union lockcon_slab_object *slab;
	unsigned long *ips;
	unsigned int max_ips;
	unsigned int nr_ips;
	bool in_lock;
	unsigned long folio_flags;
	bool is_refault;
	struct lockcon_peer peer;
};

/* These need RCU, or preemption off, and that must keep @task alive. */
bool lockcon_describe_wait(const struct lockcon_view *view, struct task_struct *task,
			   const struct lockcon_wait *wait, const struct lockcon_wait *live,
			   struct lockcon_description *to);
bool lockcon_describe_sleeper(const struct lockcon_view *view, struct task_struct *task,
			      struct lockcon_description *to);
void lockcon_description_keep(const struct lockcon_description *description);

#endif /* LOCKCON_DESCRIBE_DESCRIBE_H */
