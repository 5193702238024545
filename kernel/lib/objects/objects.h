/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_OBJECTS_OBJECTS_H
#define LOCKCON_OBJECTS_OBJECTS_H

#include <linux/siphash.h>

#include "lib/objects/identify.h"
#include "lib/objects/owners.h"
#include "lib/store/mailbox.h"

#define LOCKCON_SENT_BITS	13
#define LOCKCON_BARREN_BITS	8

struct pid_namespace;

/**
 * struct lockcon_objects - the descriptions of objects that are on their way to one reader
 * @box: has a struct lockcon_object in each slot
 * @secret: the key of the hash that makes ids
 * @pid_ns: the reader's; held
 * @sent: a direct-mapped cache of the descriptions that have been posted; any probe writes it
 * @barren: likewise of the locks that have been found in no object, in this jiffy
 * @owners: for the objects of other processes than the waiter's
 */
struct lockcon_objects {
	struct lockcon_mailbox box;
	siphash_key_t secret;
	struct pid_namespace *pid_ns;
	u64 sent[1 << LOCKCON_SENT_BITS];
	unsigned long barren[1 << LOCKCON_BARREN_BITS];
	struct lockcon_owners owners;
};

struct lockcon_objects *lockcon_objects_new(void);
void lockcon_objects_forget(struct lockcon_objects *objects);
void lockcon_objects_free(struct lockcon_objects *objects);

/* These return an id for a key, or 0. They are safe in any context, and need RCU. */
u64 lockcon_object_id(struct lockcon_objects *objects, const struct lockcon_found *found,
		      struct task_struct *waiter, const struct lockcon_lease *lease);
u64 lockcon_object_of_lock(struct lockcon_objects *objects, unsigned long lock,
			   struct task_struct *waiter, const struct lockcon_lease *lease);
u64 lockcon_process_id(struct lockcon_objects *objects, struct task_struct *task);

#endif /* LOCKCON_OBJECTS_OBJECTS_H */
