/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_NAMING_SLAB_OBJECT_H
#define LOCKCON_NAMING_SLAB_OBJECT_H

#include <linux/lockcon.h>
#include <linux/stddef.h>

#include "lib/naming/lease.h"

/* Where a lock lies in its slab object. The depot saves it as @words. */
union lockcon_slab_object {
	struct {
		u32 offset;
		u32 size;
		char cache[sizeof_field(struct lockcon_place, cache)];
	};
	unsigned long words[40 / sizeof(long)];
};

bool lockcon_slab_object_find(const void *lock, union lockcon_slab_object *object,
			      const struct lockcon_lease *lease);
bool lockcon_slab_layout_is_known(void);
void lockcon_slab_layout_init(void);

#endif /* LOCKCON_NAMING_SLAB_OBJECT_H */
