/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources call for an acquisition. Safe in any context. */
#ifndef LOCKCON_PROBE_ACQUIRE_H
#define LOCKCON_PROBE_ACQUIRE_H

#include <linux/jump_label.h>

#include "core/guard.h"
#include "lib/unwind/frame.h"
#include "sinks/perf/counters.h"
#include "sinks/perf/sample.h"
#include "sinks/stats/count.h"

/* On while any sink wants lockcon_probe_acquire() to be called. */
DECLARE_STATIC_KEY_FALSE(lockcon_acquire_details);
/* On then too, and while the patch's hook times holds, so that the hook tests only one key. */
DECLARE_STATIC_KEY_FALSE(lockcon_acquire_slow_path);

void lockcon_acquire_details_get(void);
void lockcon_acquire_details_put(void);

/* Every lock on the machine pays for this. It calls nothing, so it needs no recursion guard. */
static __always_inline void lockcon_probe_count_acquire(bool irq, unsigned long type)
{
	lockcon_count(LOCKCON_COUNTER_ACQUIRES, irq, type, 1);
}

void lockcon_probe_acquire(const struct lockcon_frame *from, unsigned long lock,
			   enum lockcon_type type);

/*
 * Does the work of lockcon_probe_acquire() in the usual case of the parameter "acquires", and says
 * whether it has. It calls nothing and needs no frame, which saves a third of the cost.
 */
static __always_inline bool lockcon_probe_usual_acquire(unsigned long lock, enum lockcon_type type)
{
	bool done;

	preempt_disable_notrace();
	done = likely(in_task() && !__this_cpu_read(lockcon_guards[LOCKCON_CONTEXT_TASK]) &&
		      lockcon_rcu_surely_watching() && type != LOCKCON_NR_TYPES &&
		      !lockcon_sampling()) && lockcon_stats_add_usual_acquire(lock, type);
	preempt_enable_notrace();
	return done;
}

#endif /* LOCKCON_PROBE_ACQUIRE_H */
