/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_RECORDING_RECORDING_H
#define LOCKCON_SINKS_RECORDING_RECORDING_H

#include <linux/rculist.h>

#include "core/wait.h"
#include "lib/store/table.h"
#include "lib/unwind/caller.h"
#include "sinks/recording/filter.h"
#include "sinks/recording/hold_cache.h"

/**
 * struct lockcon_recording - what the probes do for one run
 * @table: where its waits go
 * @keys: the LOCKCON_KEY_* flags that say what its rows are about
 * @pid_ns: its reader's, or NULL for the initial one
 * @types: the types of wait, a bit for each
 * @max_stack: how many frames of the waiter's stack, if any
 * @journal: if set, waits go there, and into the table only when it is full
 * @holds: if set, holds go there, under the same keys
 * @cache: into that table
 * @in_flight: from the stop on, the waits that had not ended by then
 * @start: when it started
 * @start_ticks: the same, on the clock for holds
 * @stop: when it stopped, or U64_MAX
 * @filter: whose events
 * @node: in the list of those that are running
 */
struct lockcon_recording {
	struct lockcon_table *table;
	u32 keys;
	struct pid_namespace *pid_ns;
	u32 types;
	u32 max_stack;
	struct lockcon_journal *journal;
	struct lockcon_table *holds;
	struct lockcon_hold_cache cache;
	struct lockcon_in_flight *in_flight;
	u64 start;
	u64 start_ticks;
	u64 stop;
	struct lockcon_filter filter;
	struct list_head node;
};

struct lockcon_taken;

extern struct list_head lockcon_running;

/* A recording stays in the list for a while after it has stopped. */
#define lockcon_for_each_listed(rec) \
	list_for_each_entry_rcu(rec, &lockcon_running, node, rcu_read_lock_sched_held())

static __always_inline struct lockcon_recording *lockcon_running_after(struct list_head *node)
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

void lockcon_recording_start(struct lockcon_recording *rec);
void lockcon_recording_stop(struct lockcon_recording *rec);

/* For the probe path. */
void lockcon_recordings_prepare(struct lockcon_wait *wait, const struct lockcon_frame *from);
void lockcon_recordings_add_wait(struct lockcon_wait *wait, u64 now,
				 const struct lockcon_frame *from);
void lockcon_recordings_add_hold(enum lockcon_context context, unsigned long lock,
				 enum lockcon_type type, const struct lockcon_taken *taken);

#endif /* LOCKCON_SINKS_RECORDING_RECORDING_H */
