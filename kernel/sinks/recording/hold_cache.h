/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Remembers where in a table the latest keys were found, for events that come too
 * often to hash a whole key each time. The keys hold no more than a lock, a
 * caller, a type and a context. Each context of each CPU remembers by itself.
 *
 * The table raises @epoch whenever it closes or frees an entry, and then waits
 * for a grace period as it would for any writer.
 */
#ifndef LOCKCON_SHORTCUT_H
#define LOCKCON_SHORTCUT_H

#include <linux/hash.h>
#include <linux/lockcon.h>
#include <linux/percpu.h>

#define LOCKCON_SHORTCUT_BITS	7

struct lockcon_shortcut {
	unsigned long lock;
	unsigned long caller;
	u32 type;
	u32 epoch;
	struct lockcon_counts *counts;
};

/* The masks clear what is no part of the keys. @epoch stays odd, and so is never 0. */
struct lockcon_shortcuts {
	struct lockcon_shortcut __percpu *known;
	unsigned long lock_mask;
	unsigned long caller_mask;
	u32 epoch;
};

static inline int lockcon_shortcuts_init(struct lockcon_shortcuts *shortcuts, u32 keys)
{
	shortcuts->lock_mask = keys & LOCKCON_KEY_LOCK ? ULONG_MAX : 0;
	shortcuts->caller_mask = keys & LOCKCON_KEY_CALLER ? ULONG_MAX : 0;
	shortcuts->epoch = 1;
	shortcuts->known = __alloc_percpu(sizeof(struct lockcon_shortcut) * LOCKCON_NR_CONTEXTS
					  << LOCKCON_SHORTCUT_BITS, SMP_CACHE_BYTES);
	return shortcuts->known ? 0 : -ENOMEM;
}

/* @lock and @caller have been masked. */
static __always_inline struct lockcon_shortcut *
lockcon_shortcut_at(const struct lockcon_shortcuts *shortcuts, enum lockcon_context context,
		    unsigned long lock, unsigned long caller)
{
	return this_cpu_ptr(shortcuts->known) +
	       hash_32(lock ^ caller, LOCKCON_SHORTCUT_BITS) * LOCKCON_NR_CONTEXTS + context;
}

#endif /* LOCKCON_SHORTCUT_H */
