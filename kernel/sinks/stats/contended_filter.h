/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The locks that have been waited for: a Bloom filter with one hash and 2^19 bits. It is
 * read on every event, and written once for each lock. With n members, another lock is
 * taken for one with a probability of about n / 2^19, which is 0.9% for the 4,608 locks
 * that can have totals.
 */
#ifndef LOCKCON_SINKS_STATS_CONTENDED_FILTER_H
#define LOCKCON_SINKS_STATS_CONTENDED_FILTER_H

#include <linux/bitops.h>
#include <linux/hash.h>
#include <linux/lockcon.h>

#define LOCKCON_CONTENDED_ORDER	19
#define LOCKCON_CONTENDED_BITS	BIT(LOCKCON_CONTENDED_ORDER)

/* The probes set bits atomically, and the collector rewrites whole words. */
extern DECLARE_BITMAP(lockcon_contended, LOCKCON_CONTENDED_BITS);

void lockcon_contended_replace(const unsigned long *set);

static inline u32 lockcon_contended_bit(u64 lock, enum lockcon_type type)
{
	return hash_64(lock ^ (u64)type << 56, LOCKCON_CONTENDED_ORDER);
}

static inline bool lockcon_contended_has(const unsigned long *set, u64 lock, enum lockcon_type type)
{
	return test_bit(lockcon_contended_bit(lock, type), set);
}

static inline void lockcon_contended_add(unsigned long *set, u64 lock, enum lockcon_type type)
{
	set_bit(lockcon_contended_bit(lock, type), set);
}

#endif /* LOCKCON_SINKS_STATS_CONTENDED_FILTER_H */
