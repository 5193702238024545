/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_HOLDERS_HOLDERS_H
#define LOCKCON_SINKS_HOLDERS_HOLDERS_H

#include <linux/list.h>

#include "lib/unwind/frame.h"
#include "sinks/holders/queues.h"
#include "sinks/recording/running.h"

/**
 * struct lockcon_holders - what a recording has besides, if it charges waits to their holders
 * @table: the rows of the holders
 * @pins: the waits that began before the recording did; protected by the session's mutex
 * @queues: the waits that have yet to be charged
 */
struct lockcon_holders {
	struct lockcon_table *table;
	struct list_head pins;
	struct lockcon_queues queues;
};

int lockcon_holders_init(struct lockcon_recording *rec, u32 rows);
void lockcon_holders_start(struct lockcon_recording *rec);
void lockcon_holders_unpin(struct lockcon_holders *holders, bool all);
void lockcon_holders_free(struct lockcon_holders *holders);

/* For the probe path. */
void lockcon_holders_begin(const struct lockcon_recording *rec, struct lockcon_wait *wait);
void lockcon_holders_end(const struct lockcon_recording *rec, const struct lockcon_wait *wait,
			 u64 now, bool sampled);
void lockcon_holders_release(enum lockcon_context context, unsigned long lock,
			     enum lockcon_type type, const struct lockcon_frame *from);

#endif /* LOCKCON_SINKS_HOLDERS_HOLDERS_H */
