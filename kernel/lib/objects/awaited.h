/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_OBJECTS_AWAITED_H
#define LOCKCON_OBJECTS_AWAITED_H

#include "lib/objects/objects.h"

/* These return an id for a key, or 0. They need RCU. */
u64 lockcon_object_of_sleeper(struct lockcon_objects *objects, struct task_struct *task);

#endif /* LOCKCON_OBJECTS_AWAITED_H */
