/* SPDX-License-Identifier: GPL-2.0 */
/* The recordings that are running, as the probes see them. */
#ifndef LOCKCON_SINKS_RECORDING_RUNNING_H
#define LOCKCON_SINKS_RECORDING_RUNNING_H

#include <linux/rculist.h>

#include "core/wait.h"
#include "lib/store/table.h"
#include "sinks/recording/filter.h"
#include "sinks/recording/hold_cache.h"

#define LOCKCON_MAX_RECORDINGS	16	/* each one adds to the cost of every wait */

/**
 * struct lockcon_recording - what the probes do for one reader
 * @table: where its waits go
 * @row_keys: the LOCKCON_KEY_* flags that say what the rows of that table are about
 * @keys: the same for its other rows and its samples
 * @holder_keys: the same for the holders of its waits
 * @pid_ns: its reader's, or NULL for the initial one
 * @types: the types of wait, a bit for each
 * @max_stack: how many frames of the waiter's stack its rows have, if any
 * @deep_stack: the same for a holder's stack, and for its samples
 * @index: tells it from the other recordings that exist; below LOCKCON_MAX_RECORDINGS
 * @stream: set if it takes samples
 * @holders: set if it charges waits to their holders; it then has a stream too
 * @objects: its session's, if either set of keys needs those
 * @user_stacks: set if either set of keys has LOCKCON_KEY_USER_STACK
 * @holds: if set, holds go there, under the same keys
 * @cache: the cells of that table that were used last
 * @in_flight: from the stop on, the waits that had not ended by then
 * @start: when it started
 * @start_ticks: the same, on the clock for holds
 * @stop: when it stopped, or U64_MAX
 * @filter: whose events
 * @node: in the list of those that are running
 *
 * While a recording is in the list, only @stop, @in_flight and the helpers in @filter change.
 */
struct lockcon_recording {
	struct lockcon_table *table;
	u32 row_keys;
	u32 keys;
	u32 holder_keys;
	struct pid_namespace *pid_ns;
	u32 types;
	u32 max_stack;
	u32 deep_stack;
	unsigned int index;
	struct lockcon_stream *stream;
	struct lockcon_holders *holders;
	struct lockcon_objects *objects;
	struct lockcon_user_stacks *user_stacks;
	struct lockcon_table *holds;
	struct lockcon_hold_cache cache;
	struct lockcon_in_flight *in_flight;
	u64 start;
	u64 start_ticks;
	u64 stop;
	struct lockcon_filter filter;
	struct list_head node;
};

/* An RCU list. The probes walk it with preemption off. */
extern struct list_head lockcon_running;
/* How many of those recordings need each wait's caller, have holders, do either, have streams. */
extern unsigned int lockcon_nr_unwinding, lockcon_nr_charging, lockcon_nr_preparing;
extern unsigned int lockcon_nr_streaming;

void lockcon_running_add(struct lockcon_recording *rec);
void lockcon_running_remove(struct lockcon_recording *rec);

/* A recording stays in the list for a while after it has stopped. */
#define lockcon_for_each_listed(rec) \
	list_for_each_entry_rcu(rec, &lockcon_running, node, rcu_read_lock_sched_held())

static __always_inline struct lockcon_recording *lockcon_running_after(const struct list_head *node)
{
	while ((node = rcu_dereference_sched(list_next_rcu(node))) != &lockcon_running) {
		struct lockcon_recording *rec = list_entry(node, struct lockcon_recording, node);

		if (likely(READ_ONCE(rec->stop) == U64_MAX))
			return rec;
	}
	return NULL;
}

#define lockcon_for_each_running(rec) \
	for (rec = lockcon_running_after(&lockcon_running); rec; \
	     rec = lockcon_running_after(&(rec)->node))

static __always_inline bool lockcon_recording_any(void)
{
	return !list_empty(&lockcon_running);
}

static __always_inline bool lockcon_passes(const struct lockcon_filter *filter,
					   const struct lockcon_wait *wait,
					   struct task_struct *task)
{
	if (unlikely(READ_ONCE(filter->filtered)) &&
	    !lockcon_filter_passes(filter, wait->context, wait->lock, wait->cpu, task))
		return false;
	return filter->target == LOCKCON_TARGET_ALL ||
	       (wait->context == LOCKCON_CONTEXT_TASK && lockcon_filter_has_task(filter, task));
}

static __always_inline bool lockcon_wants(const struct lockcon_recording *rec,
					  const struct lockcon_wait *wait, struct task_struct *task)
{
	return rec->types & BIT(wait->type) && lockcon_passes(&rec->filter, wait, task);
}

#endif /* LOCKCON_SINKS_RECORDING_RUNNING_H */
