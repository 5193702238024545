/* SPDX-License-Identifier: GPL-2.0 */
/* A list of the waits in flight, while it is being made. Only the fetching task uses it. */
#ifndef LOCKCON_INTERFACES_WAITERS_ITEMS_H
#define LOCKCON_INTERFACES_WAITERS_ITEMS_H

#include <linux/hashtable.h>

#include "lib/describe/describe.h"
#include "lib/store/key.h"
#include "sinks/stream/stream.h"

/* The readers of only this many locks are looked for. */
#define LOCKCON_MAX_READ_LOCKS	16

/**
 * struct lockcon_item - one record of the list
 * @waiter: the record
 * @by_owner: in the snapshot's table
 * @owner: the holder's address, which is compared and never followed
 * @pid: the waiter's, in the initial namespace
 * @cpu: the one that a starved task waits for
 * @live: the tracker's wait, or NULL
 * @peer: of a blocked task
 * @switches: of that task, from before its @peer was found
 */
struct lockcon_item {
	struct lockcon_waiter2 waiter;
	struct hlist_node by_owner;
	unsigned long owner;
	pid_t pid;
	unsigned int cpu;
	const struct lockcon_wait *live;
	struct lockcon_peer peer;
	unsigned long switches;
};

/**
 * struct lockcon_snapshot - the list
 * @stalled: it is for LOCKCON_FETCH_STALLED
 * @view: what the keys are to have
 * @rec: the recording of the session, if that is running and takes samples; else NULL
 * @by_owner: the items, by their @owner
 * @ips: the stack that was read last
 * @read_locks: locks that readers hold, and that have waiters
 * @last_readers: what lockcon_last_reader_of() said of each
 * @nr_read_locks: how many there are
 * @handed_over: a percpu-rwsem whose next writer has been woken and has not run yet, or 0
 * @on_cpus: the task that was seen on each CPU
 * @nr: how many items there are, which may exceed @max
 * @max: how many fit
 * @items: the items
 */
struct lockcon_snapshot {
	bool stalled;
	struct lockcon_view view;
	const struct lockcon_recording *rec;
	DECLARE_HASHTABLE(by_owner, 10);
	unsigned long ips[LOCKCON_MAX_STACK];
	unsigned long read_locks[LOCKCON_MAX_READ_LOCKS];
	unsigned long last_readers[LOCKCON_MAX_READ_LOCKS];
	unsigned int nr_read_locks;
	unsigned long handed_over;
	struct lockcon_key2 *on_cpus;
	unsigned int nr;
	unsigned int max;
	struct lockcon_item items[];
};

/* NULL if the list is full. */
static inline struct lockcon_item *lockcon_item_new(struct lockcon_snapshot *snapshot)
{
	return snapshot->nr++ < snapshot->max ? &snapshot->items[snapshot->nr - 1] : NULL;
}

/* Where the description of one task goes. */
static inline struct lockcon_description lockcon_room_for(struct lockcon_snapshot *snapshot,
							  struct lockcon_key2 *key)
{
	return (struct lockcon_description){ key, NULL, snapshot->ips, ARRAY_SIZE(snapshot->ips) };
}

/* Makes @key name the holder @task, and say where it is. Needs RCU. */
static inline void lockcon_locate_task(struct lockcon_snapshot *snapshot, struct lockcon_key2 *key,
				       struct task_struct *task)
{
	struct lockcon_description found = lockcon_room_for(snapshot, key);
	struct lockcon_view view = snapshot->view;

	view.keys &= ~LOCKCON_KEY_OBJECT;
	lockcon_describe_sleeper(&view, task, &found);
	lockcon_description_keep(&found);
	key->lock = 0;
	key->type = 0;
}

/* The flags that say what the session's recording makes of @wait. Needs RCU. */
static inline u64 lockcon_wanted_flag(const struct lockcon_snapshot *snapshot,
				      const struct lockcon_wait *wait, struct task_struct *task)
{
	const struct lockcon_recording *rec = snapshot->rec;
	bool watched;

	if (!rec)
		return 0;
	watched = wait->context == LOCKCON_CONTEXT_TASK &&
		  lockcon_filter_watches(&rec->filter, task);
	return (lockcon_stream_wants(rec, wait, task) ? LOCKCON_WAITER_WANTED : 0) |
	       (watched ? LOCKCON_WAITER_WATCHED : 0);
}

#endif /* LOCKCON_INTERFACES_WAITERS_ITEMS_H */
