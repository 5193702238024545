/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_OBJECTS_AWAITED_H
#define LOCKCON_OBJECTS_AWAITED_H

#include "lib/objects/objects.h"

struct wait_queue_head;

/* These need RCU. */
const struct wait_queue_head *lockcon_queue_of_sleeper(struct task_struct *task);
u64 lockcon_object_of_sleeper(struct lockcon_objects *objects, struct task_struct *task);

#endif /* LOCKCON_OBJECTS_AWAITED_H */
