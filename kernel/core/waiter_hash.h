/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How an unlock learns that the lock has a waiter, without reading the lock. This is a
 * counting Bloom filter with one hash: each wait that is to be charged adds 1 to the bucket
 * of its lock's address, atomically. With n locks waited for, another lock's release is
 * passed on in vain with a probability of about n / 16384.
 */
#ifndef LOCKCON_CORE_WAITER_HASH_H
#define LOCKCON_CORE_WAITER_HASH_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/lockcon.h>
#include <linux/percpu-rwsem.h>
#include <linux/rwbase_rt.h>

#define LOCKCON_WAITER_HASH_BITS	14

/* The writer of an RT rwsem or rwlock first waits for the rt_mutex inside it. */
#define LOCKCON_RT_MUTEX_OFFSET		offsetof(struct rwbase_rt, rtmutex)
/* The one call that a percpu-rwsem's reader makes as it leaves is given this address. */
#define LOCKCON_PCPU_WRITER_OFFSET	offsetof(struct percpu_rw_semaphore, writer)

extern atomic_t lockcon_waiter_hash[1 << LOCKCON_WAITER_HASH_BITS];

void lockcon_waiter_hash_clear(void);

static __always_inline atomic_t *lockcon_waiter_bucket(unsigned long address)
{
	return &lockcon_waiter_hash[hash_32(address, LOCKCON_WAITER_HASH_BITS)];
}

/* Adds @count to the bucket of every address that a release of @lock may come with. */
static inline void lockcon_waiter_hash_add(unsigned long lock, enum lockcon_type type, int count)
{
	atomic_add(count, lockcon_waiter_bucket(lock));
	if (type == LOCKCON_TYPE_PCPU_SEM_R || type == LOCKCON_TYPE_PCPU_SEM_W)
		atomic_add(count, lockcon_waiter_bucket(lock + LOCKCON_PCPU_WRITER_OFFSET));
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && type == LOCKCON_TYPE_RT_MUTEX)
		atomic_add(count, lockcon_waiter_bucket(lock - LOCKCON_RT_MUTEX_OFFSET));
}

#endif /* LOCKCON_CORE_WAITER_HASH_H */
