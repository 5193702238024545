/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_BLAME_H
#define LOCKSTAT_BLAME_H

#include "blame/activity.h"
#include "blame/roster.h"
#include "blame/shares.h"
#include "blame/worst.h"

#define MAX_WAITS_IN_FLIGHT	(2 * LOCKCON_MAX_WAITERS)

/**
 * struct blame - turns a journal into rows
 * @profile: where they go
 * @worst: the longest waits, if its depth is not 0
 * @realtime_offset: CLOCK_REALTIME minus the journal's CLOCK_MONOTONIC, in nanoseconds
 * @hide_holder_tasks: the journal names each holder's task, but the rows are not to
 * @activity: of the tasks
 * @waits: those that have begun and not ended
 * @sleepers: the innermost of those that can sleep, by pid
 * @locks: those that they wait for
 * @now: the time of the latest entry
 * @roster: the tasks that a brief journal has named
 * @observe: if set, gets each entry afterwards. A release by another task has the taker's key by
 *	then. With the END of a spinning wait comes the holder that has its largest share, or NULL.
 * @observer: for @observe
 * @observed_from: the observer may still ask @activity about throttling from this time on
 *
 * Set the first four, and zero the rest.
 */
struct blame {
	struct profile *profile;
	struct worst worst;
	__u64 realtime_offset;
	bool hide_holder_tasks;
	struct activity activity;
	struct wait *waits;
	struct wait *sleepers;
	struct contended *locks;
	__u64 now;
	struct roster roster;
	void (*observe)(void *observer, const struct lockcon_entry2 *entry,
			const struct lockcon_key2 *chief);
	void *observer;
	__u64 observed_from;
};

void blame_feed(struct blame *blame, const struct lockcon_entry2 *entry);
void blame_add_wait(struct blame *blame, const struct lockcon_entry2 *end, struct shares *shares);
void blame_flush(struct blame *blame);
void blame_free(struct blame *blame);

#endif /* LOCKSTAT_BLAME_H */
