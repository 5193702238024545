/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_SAMPLER_OWNERS_H
#define LOCKCON_SINKS_SAMPLER_OWNERS_H

#include <linux/types.h>

#define LOCKCON_SEEN_LOCK_BITS	4

struct task_struct;

/* By their hash, the locks that an instant has sampled last. Many waiters share a lock. */
struct lockcon_seen_locks {
	unsigned long locks[1 << LOCKCON_SEEN_LOCK_BITS];
	unsigned int nr;
};

void lockcon_sample_owner(const struct task_struct *waiter, u64 instant,
			  struct lockcon_seen_locks *seen);

#endif /* LOCKCON_SINKS_SAMPLER_OWNERS_H */
