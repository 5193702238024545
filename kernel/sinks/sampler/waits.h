/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_SAMPLER_WAITS_H
#define LOCKCON_SINKS_SAMPLER_WAITS_H

#include "sinks/sampler/instants.h"
#include "sinks/stream/stream.h"

/* The CPU is in the top bits of the number that stands for a group's run queue. */
#define LOCKCON_QUEUE_CPU_SHIFT	48

/*
 * Stands for the run queue on @cpu of the task group at @group. Only the scheduler can look inside
 * a task group, but the group's address tells it from the others.
 */
static inline u64 lockcon_queue_on(unsigned long group, unsigned int cpu)
{
	return group ^ (u64)cpu << LOCKCON_QUEUE_CPU_SHIFT;
}

/* All of these need the recursion guard. */
bool lockcon_wait_needs_sample(const struct lockcon_recording *rec, const struct lockcon_wait *wait,
			       struct task_struct *task, u32 *flags);
void lockcon_sample_blocked(const struct lockcon_recording *rec, struct task_struct *task,
			    const struct lockcon_wait *wait, u32 flags);
bool lockcon_sample_rare_wait(const struct lockcon_recording *rec, const struct lockcon_wait *wait,
			      u64 now, const struct lockcon_frame *from);
void lockcon_sample_throttle(u64 queue, bool throttled);

/* The current context has ended @wait at @now. This comes before any stream is told of that. */
static __always_inline void lockcon_note_wait(const struct lockcon_wait *wait, u64 now)
{
	lockcon_instants_catch_up(now);
	if (!lockcon_may_sleep(wait->type) && wait->context == LOCKCON_CONTEXT_TASK) {
		__this_cpu_write(lockcon_cpus.won, wait->lock);
		__this_cpu_write(lockcon_cpus.won_at, now);
	}
}

/* Returns whether that wait has got a sample. */
static __always_inline bool lockcon_sample_wait(const struct lockcon_recording *rec,
						const struct lockcon_wait *wait, u64 now,
						const struct lockcon_frame *from)
{
	u64 length = now - wait->start;

	return unlikely(lockcon_is_sampled(rec->stream, wait->start, length) ||
			lockcon_stream_may_be_worst(rec->stream, wait->lock, length)) &&
	       lockcon_sample_rare_wait(rec, wait, now, from);
}

#endif /* LOCKCON_SINKS_SAMPLER_WAITS_H */
