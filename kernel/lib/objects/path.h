/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_OBJECTS_PATH_H
#define LOCKCON_OBJECTS_PATH_H

#include "lib/objects/identify.h"

u64 lockcon_hash_path(const struct lockcon_found *found);
bool lockcon_copy_path(const struct lockcon_found *found, struct lockcon_object *object);

#endif /* LOCKCON_OBJECTS_PATH_H */
