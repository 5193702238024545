/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A direct-mapped cache from a hold's lock, caller and type to its cell in a table. Holds
 * come too often to hash a whole key each time. Each context of each CPU has its own lines.
 *
 * The table raises the cache's version whenever it closes or frees a cell, which invalidates
 * every line. The table then waits for a grace period, as it would for any writer.
 */
#ifndef LOCKCON_SINKS_RECORDING_HOLD_CACHE_H
#define LOCKCON_SINKS_RECORDING_HOLD_CACHE_H

#include <linux/hash.h>
#include <linux/lockcon.h>
#include <linux/percpu.h>

#define LOCKCON_HOLD_CACHE_BITS	7

struct lockcon_cached_cell {
	unsigned long lock;
	unsigned long caller;
	u32 type;
	u32 version;
	struct lockcon_counts *counts;
};

/* The masks clear what is no part of the keys. @version stays odd, and so is never 0. */
struct lockcon_hold_cache {
	struct lockcon_cached_cell __percpu *known;
	unsigned long lock_mask;
	unsigned long caller_mask;
	u32 version;
};

static inline int lockcon_hold_cache_init(struct lockcon_hold_cache *cache, u32 keys)
{
	cache->lock_mask = keys & LOCKCON_KEY_LOCK ? ULONG_MAX : 0;
	cache->caller_mask = keys & LOCKCON_KEY_CALLER ? ULONG_MAX : 0;
	cache->version = 1;
	cache->known = __alloc_percpu(sizeof(struct lockcon_cached_cell) * LOCKCON_NR_CONTEXTS
				      << LOCKCON_HOLD_CACHE_BITS, SMP_CACHE_BYTES);
	return cache->known ? 0 : -ENOMEM;
}

/* @lock and @caller have been masked. */
static __always_inline struct lockcon_cached_cell *
lockcon_hold_cache_line(const struct lockcon_hold_cache *cache, enum lockcon_context context,
			unsigned long lock, unsigned long caller)
{
	return this_cpu_ptr(cache->known) +
	       hash_32(lock ^ caller, LOCKCON_HOLD_CACHE_BITS) * LOCKCON_NR_CONTEXTS + context;
}

#endif /* LOCKCON_SINKS_RECORDING_HOLD_CACHE_H */
