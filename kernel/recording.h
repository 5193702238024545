/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_RECORDING_H
#define LOCKCON_RECORDING_H

#include <linux/rculist.h>

#include "caller.h"
#include "scope.h"
#include "shortcut.h"
#include "table.h"
#include "wait.h"

/* A table, and the LOCKCON_KEY_* flags that say what its rows are about. */
struct lockcon_view {
	struct lockcon_table *table;
	u32 keys;
};

/**
 * struct lockcon_recording - which events go into which tables
 * @views: the tables; each gets every event, so that they add up alike
 * @nr_views: how many there are
 * @pid_ns: its reader's, or NULL for the initial one
 * @types: the types of wait, a bit for each
 * @max_stack: how many frames of the waiter's stack, if any
 * @lockset: if set, the locks waited for so far. Views by lock then get the
 *	caller of each lock's first wait, and the acquisitions of these alone.
 * @acquires: acquisitions are recorded too; may change at any time
 * @journal: if set, waits go there, and into the table only when it is full
 * @holds: if set, holds go there, under the keys of the first view
 * @shortcuts: into that table
 * @start: when it started
 * @start_ticks: the same, on the clock for holds
 * @stop: when it stopped, or U64_MAX
 * @scope: whose events
 * @node: in the list of those that are running
 */
struct lockcon_recording {
	struct lockcon_view views[2];
	unsigned int nr_views;
	struct pid_namespace *pid_ns;
	u32 types;
	u32 max_stack;
	unsigned long *lockset;
	bool acquires;
	struct lockcon_journal *journal;
	struct lockcon_table *holds;
	struct lockcon_shortcuts shortcuts;
	u64 start;
	u64 start_ticks;
	u64 stop;
	struct lockcon_scope scope;
	struct list_head node;
};

extern struct list_head lockcon_running;

#define lockcon_for_each_running(rec) \
	list_for_each_entry_rcu(rec, &lockcon_running, node, rcu_read_lock_sched_held())

void lockcon_recording_start(struct lockcon_recording *rec);
void lockcon_recording_stop(struct lockcon_recording *rec);
bool lockcon_recording_in_flight(const struct lockcon_recording *rec,
				 const struct lockcon_wait *wait, struct lockcon_row *row);

/* For the probe path. */
void lockcon_recordings_prepare(struct lockcon_wait *wait, const struct lockcon_frame *from);
void lockcon_recordings_add_wait(struct lockcon_wait *wait, u64 now,
				 const struct lockcon_frame *from);
void lockcon_recordings_add_acquire(enum lockcon_context context, unsigned long lock,
				    enum lockcon_type type);
void lockcon_recordings_add_hold(enum lockcon_context context, unsigned long lock,
				 enum lockcon_type type, unsigned long caller, u64 start);

#endif /* LOCKCON_RECORDING_H */
