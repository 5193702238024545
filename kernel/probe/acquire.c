// SPDX-License-Identifier: GPL-2.0
/* Hands an acquisition to the sinks that want to know its lock or its task. */
#include "probe/acquire.h"

DEFINE_STATIC_KEY_FALSE(lockcon_acquire_details);
DEFINE_STATIC_KEY_FALSE(lockcon_acquire_slow_path);

void lockcon_acquire_details_get(void)
{
	static_branch_inc(&lockcon_acquire_details);
	static_branch_inc(&lockcon_acquire_slow_path);
}

void lockcon_acquire_details_put(void)
{
	static_branch_dec(&lockcon_acquire_slow_path);
	static_branch_dec(&lockcon_acquire_details);
}

/* The source has already called lockcon_probe_count_acquire(). */
void lockcon_probe_acquire(const struct lockcon_frame *from, unsigned long lock,
			   enum lockcon_type type)
{
	enum lockcon_context context;

	if (!lockcon_enter(&context))
		return;

	if (unlikely(type == LOCKCON_NR_TYPES)) {
		lockcon_lose(LOCKCON_LOSS_UNKNOWN_TYPE);
	} else if (lockcon_rcu_usable()) {
		lockcon_stats_add_acquire(context, lock, type);
		if (lockcon_sampling())
			lockcon_sample(LOCKCON_COUNTER_ACQUIRES, context != LOCKCON_CONTEXT_TASK,
				       type, 1, from);
	}
	lockcon_leave(context);
}
