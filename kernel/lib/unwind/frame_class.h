/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells the locking code from its callers, by return address.
 *
 * Looking up a symbol is slow, so the answers are kept in a direct-mapped cache, which is
 * backed by a small victim cache. Any context writes an entry with one store and no lock:
 *
 *	 63          16   15   14          2   1     0
 *	+--------------+-----+---------------+---------+
 *	|   address    |  0  | frame's shape |  class  |
 *	+--------------+-----+---------------+---------+
 *
 * The address has lost its top 16 bits. caller.c describes the shape, which is 0 until it
 * has been measured. Modules hold no locking code, so an entry stays true when one module
 * takes over another's address.
 */
#ifndef LOCKCON_UNWIND_FRAME_CLASS_H
#define LOCKCON_UNWIND_FRAME_CLASS_H

#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/hash.h>

#define LOCKCON_CLASS_BITS	12
#define LOCKCON_CLASS_SHIFT	16
#define LOCKCON_CLASS_MASK	GENMASK(1, 0)

enum lockcon_frame_class {
	LOCKCON_CLASS_CALLER,		/* any code but the following */
	LOCKCON_CLASS_LOCKING,		/* the locking or RCU code */
	LOCKCON_CLASS_TRAMPOLINE,	/* a tracer's stand-in for a return address */
	LOCKCON_CLASS_ENTRY,		/* one byte into a function, where no call returns to */
};

extern unsigned long lockcon_frame_classes[1 << LOCKCON_CLASS_BITS];

struct lockcon_ksym;

bool lockcon_is_locking_function(const struct lockcon_ksym *sym);
bool lockcon_is_trampoline(const struct lockcon_ksym *sym);
unsigned long lockcon_class_miss(unsigned long old, unsigned long ip);
unsigned int lockcon_locking_frames(const unsigned long *ips, unsigned int nr);

static __always_inline unsigned long *lockcon_class_entry(unsigned long ip)
{
	return lockcon_frame_classes + hash_32(ip, LOCKCON_CLASS_BITS);
}

static inline bool lockcon_class_matches(unsigned long entry, unsigned long ip)
{
	return !((entry ^ ip << LOCKCON_CLASS_SHIFT) >> LOCKCON_CLASS_SHIFT);
}

static inline enum lockcon_frame_class lockcon_class_of(unsigned long ip)
{
	unsigned long entry = READ_ONCE(*lockcon_class_entry(ip));

	if (unlikely(!lockcon_class_matches(entry, ip)))
		entry = lockcon_class_miss(entry, ip);
	return entry & LOCKCON_CLASS_MASK;
}

/* Looks only in the cache. If true, lockcon_caller() would go no further than @ip. */
static __always_inline bool lockcon_is_known_caller(unsigned long ip)
{
	return READ_ONCE(*lockcon_class_entry(ip)) == ip << LOCKCON_CLASS_SHIFT;
}

static inline bool lockcon_is_caller(unsigned long ip)
{
	return lockcon_class_of(ip) == LOCKCON_CLASS_CALLER;
}

static inline bool lockcon_is_locking_code(unsigned long ip)
{
	return lockcon_class_of(ip) == LOCKCON_CLASS_LOCKING;
}

#endif /* LOCKCON_UNWIND_FRAME_CLASS_H */
