/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the probes do for the always-on counters. Every wait on the machine pays for this,
 * so it is inline, and cut to the two keys that those have.
 */
#ifndef LOCKCON_SINKS_STATS_COUNT_H
#define LOCKCON_SINKS_STATS_COUNT_H

#include <linux/percpu.h>

#include "lib/store/key.h"
#include "lib/store/table.h"
#include "lib/unwind/caller.h"
#include "sinks/stats/contended_filter.h"
#include "sinks/stats/long_waits.h"

/**
 * struct lockcon_stats_sink - the probes' side of the always-on counters
 * @since: when they were switched on, or 0 while they are off
 * @by_lock: has the caller of each lock's first wait, and the acquisitions since
 * @by_task: gets the same waits, so that the two add up alike
 * @acquires: acquisitions are counted too; may change at any time
 *
 * The probes only read these fields. The collector writes them, under its mutex.
 */
struct lockcon_stats_sink {
	u64 since;
	struct lockcon_table *by_lock;
	struct lockcon_table *by_task;
	bool acquires;
};

/* The cells of the wait that began at @start. Each context of each CPU has its own. */
struct lockcon_cells {
	u64 start;
	struct lockcon_counts *by_lock;
	struct lockcon_counts *by_task;
};

extern struct lockcon_stats_sink lockcon_stats_sink;
DECLARE_PER_CPU(struct lockcon_cells [LOCKCON_NR_CONTEXTS], lockcon_spinners_cells);

int lockcon_stats_sink_init(void);
void lockcon_stats_sink_exit(void);
void lockcon_stats_sink_start(void);
void lockcon_stats_sink_stop(void);
void lockcon_stats_sink_clear(void);

/* The rest is for the probe path. */
struct lockcon_counts *lockcon_stats_search(u32 keys, const struct lockcon_wait *wait);
void lockcon_stats_add_acquire(enum lockcon_context context, unsigned long lock,
			       enum lockcon_type type);

static __always_inline u64 lockcon_stats_since(void)
{
	/* Pairs with lockcon_stats_sink_start(). */
	return smp_load_acquire(&lockcon_stats_sink.since);
}

/* @keys is LOCKCON_KEY_LOCK or LOCKCON_KEY_TASK. */
static __always_inline struct lockcon_table *lockcon_stats_table(u32 keys)
{
	return keys & LOCKCON_KEY_LOCK ? lockcon_stats_sink.by_lock : lockcon_stats_sink.by_task;
}

static __always_inline struct lockcon_counts *
lockcon_stats_cell(u32 keys, enum lockcon_context context, const struct lockcon_wait *wait)
{
	const struct lockcon_key_regs regs =
		lockcon_make_key_regs(keys, NULL, context, wait, current);
	struct lockcon_counts *counts;

	if ((keys != LOCKCON_KEY_LOCK || likely(!(wait->flags & LOCKCON_FIRST))) &&
	    lockcon_table_peek(lockcon_stats_table(keys), &regs, &counts))
		return counts;
	return lockcon_stats_search(keys, wait);
}

static __always_inline struct lockcon_cells lockcon_stats_cells(enum lockcon_context context,
								const struct lockcon_wait *wait)
{
	return (struct lockcon_cells){
		.start	 = wait->start,
		.by_lock = lockcon_stats_cell(LOCKCON_KEY_LOCK, context, wait),
		.by_task = lockcon_stats_cell(LOCKCON_KEY_TASK, context, wait),
	};
}

/* Does what it can at a wait's start, while the waiter does not yet hold the lock. */
static __always_inline void lockcon_stats_prepare(enum lockcon_context context,
						  struct lockcon_wait *wait,
						  const struct lockcon_frame *from)
{
	if (!lockcon_stats_since())
		return;

	if (unlikely(!lockcon_contended_has(lockcon_contended, wait->lock, wait->type))) {
		wait->flags |= LOCKCON_FIRST;
		/* Nearly all LOCKCON_MAYBE_FREE waits prove to be no wait. */
		if (!wait->caller && !(wait->flags & LOCKCON_MAYBE_FREE))
			wait->caller = lockcon_caller(from).ip;
	}
	/* A spinner keeps preemption off, and so its cells stay good. */
	if (!lockcon_may_sleep(wait->type)) {
		*this_cpu_ptr(&lockcon_spinners_cells[context]) =
			lockcon_stats_cells(context, wait);
		wait->flags &= ~LOCKCON_FIRST;
	}
}

static __always_inline void lockcon_stats_add_wait(enum lockcon_context context,
						   const struct lockcon_wait *wait, u64 now)
{
	u64 since = lockcon_stats_since(), time = wait->time, spin = wait->spin;
	struct lockcon_cells *found = this_cpu_ptr(&lockcon_spinners_cells[context]);
	struct lockcon_cells cells;

	if (!since)
		return;
	if (unlikely(wait->start < since)) {
		time = min(time, lockcon_elapsed(since, now));
		spin = min(spin, time);
	}

	if (!lockcon_may_sleep(wait->type) && likely(found->start == wait->start)) {
		cells = *found;
		/* On a coarse clock, the next wait may have the same start. */
		found->start = 0;
	} else {
		cells = lockcon_stats_cells(context, wait);
	}
	lockcon_counts_add_wait(cells.by_lock, time, 0, false, now);
	lockcon_counts_add_wait(cells.by_task, time, 0, false, now);
	if (spin) {
		lockcon_counts_add_spin(cells.by_lock, spin);
		lockcon_counts_add_spin(cells.by_task, spin);
	}
	if (wait->flags & LOCKCON_FAILED) {
		lockcon_counts_add_failure(cells.by_lock);
		lockcon_counts_add_failure(cells.by_task);
	}
	lockcon_long_waits_add(wait->type, time);
}

static __always_inline bool lockcon_stats_counts_acquires(void)
{
	return lockcon_stats_since() && READ_ONCE(lockcon_stats_sink.acquires);
}

static __always_inline bool lockcon_stats_peek_acquire(u32 keys, unsigned long lock,
						       enum lockcon_type type,
						       struct lockcon_counts **counts)
{
	const struct lockcon_wait call = lockcon_here(LOCKCON_CONTEXT_TASK, lock, type);
	const struct lockcon_key_regs regs =
		lockcon_make_key_regs(keys, NULL, LOCKCON_CONTEXT_TASK, &call, current);

	return lockcon_table_peek(lockcon_stats_table(keys), &regs, counts);
}

/* lockcon_stats_add_acquire() for a task, if its cells are at home. If not, it counts nothing. */
static __always_inline bool lockcon_stats_add_usual_acquire(unsigned long lock,
							    enum lockcon_type type)
{
	struct lockcon_counts *by_task, *by_lock;

	if (!lockcon_stats_counts_acquires() ||
	    !lockcon_stats_peek_acquire(LOCKCON_KEY_TASK, lock, type, &by_task))
		return false;
	if (lockcon_contended_has(lockcon_contended, lock, type)) {
		if (!lockcon_stats_peek_acquire(LOCKCON_KEY_LOCK, lock, type, &by_lock))
			return false;
		lockcon_counts_add_acquire(by_lock);
	}
	lockcon_counts_add_acquire(by_task);
	return true;
}

#endif /* LOCKCON_SINKS_STATS_COUNT_H */
