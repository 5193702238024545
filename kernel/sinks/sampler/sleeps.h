/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_SAMPLER_SLEEPS_H
#define LOCKCON_SINKS_SAMPLER_SLEEPS_H

#include "lib/store/tasks.h"
#include "sinks/stream/stream.h"

/* These need preemption off, which must keep @task alive. */
u64 lockcon_blocked_since(struct task_struct *task);
void lockcon_sample_last_sleep(const struct lockcon_recording *rec, struct lockcon_task *entry,
			       struct task_struct *task);

/* These need the recursion guard. */
u16 lockcon_end_sleep(enum lockcon_context context, struct lockcon_task *entry,
		      struct task_struct *task);

/**
 * struct lockcon_sweep - a search of the table of tasks for forced sleeps; all zeroes at first
 * @cursor: the next entry, or 0 between two sweeps
 * @is_needed: some task may have gone to sleep since the latest sweep began
 * @next: on a busy machine, no sweep begins before this time
 */
struct lockcon_sweep {
	unsigned int cursor;
	bool is_needed;
	u64 next;
};

bool lockcon_sweep_sleeps(struct lockcon_sweep *sweep, bool is_active, u64 now);

#endif /* LOCKCON_SINKS_SAMPLER_SLEEPS_H */
