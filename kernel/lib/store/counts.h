/* SPDX-License-Identifier: GPL-2.0 */
/* Arithmetic on struct lockcon_counts. */
#ifndef LOCKCON_STORE_COUNTS_H
#define LOCKCON_STORE_COUNTS_H

#include <linux/compiler.h>
#include <linux/limits.h>
#include <linux/lockcon.h>
#include <asm/barrier.h>

#define LOCKCON_NO_COUNTS	((struct lockcon_counts){ .wait_min = U64_MAX })

/* @to has one writer, but may be read at any time. */
static __always_inline void lockcon_counts_add(struct lockcon_counts *to,
					       const struct lockcon_counts *from)
{
	if (from->wait_min < to->wait_min)
		WRITE_ONCE(to->wait_min, from->wait_min);
	if (from->wait_max > to->wait_max)
		WRITE_ONCE(to->wait_max, from->wait_max);
	if (from->last > to->last)
		WRITE_ONCE(to->last, from->last);
	/* Whoever sees a sum rise also sees the extremes; pairs with collect(). */
	smp_wmb();
	WRITE_ONCE(to->contended, to->contended + from->contended);
	WRITE_ONCE(to->failed, to->failed + from->failed);
	WRITE_ONCE(to->wait_total, to->wait_total + from->wait_total);
	WRITE_ONCE(to->wait_spin, to->wait_spin + from->wait_spin);
	WRITE_ONCE(to->acquires, to->acquires + from->acquires);
}

/* The same for one hold of @time, which has no use for the other fields. */
static __always_inline void lockcon_counts_add_hold(struct lockcon_counts *to, u64 time)
{
	if (time < to->wait_min)
		WRITE_ONCE(to->wait_min, time);
	if (time > to->wait_max)
		WRITE_ONCE(to->wait_max, time);
	/* Pairs with collect(), as in lockcon_counts_add(). */
	smp_wmb();
	WRITE_ONCE(to->contended, to->contended + 1);
	WRITE_ONCE(to->wait_total, to->wait_total + time);
}

static __always_inline void lockcon_counts_add_spin(struct lockcon_counts *to, u64 spin)
{
	WRITE_ONCE(to->wait_spin, to->wait_spin + spin);
}

static __always_inline void lockcon_counts_add_failure(struct lockcon_counts *to)
{
	WRITE_ONCE(to->failed, to->failed + 1);
}

/* For one wait, which ended at @now. */
static __always_inline void lockcon_counts_add_wait(struct lockcon_counts *to, u64 time, u64 spin,
						    bool failed, u64 now)
{
	WRITE_ONCE(to->last, now);
	lockcon_counts_add_hold(to, time);
	if (spin)
		lockcon_counts_add_spin(to, spin);
	if (failed)
		lockcon_counts_add_failure(to);
}

static __always_inline void lockcon_counts_add_acquire(struct lockcon_counts *to)
{
	WRITE_ONCE(to->acquires, to->acquires + 1);
}

#endif /* LOCKCON_STORE_COUNTS_H */
