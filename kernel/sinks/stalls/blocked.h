/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_STALLS_BLOCKED_H
#define LOCKCON_SINKS_STALLS_BLOCKED_H

#include "lib/unwind/frame.h"
#include "sinks/recording/running.h"

/* These are for a recording with LOCKCON_RECORD_STALLS, whose session holds the depot. */
void lockcon_note_sleeping_waiters(struct lockcon_recording *rec);
bool lockcon_describe_if_blocked(const struct lockcon_recording *rec, struct task_struct *task,
				 struct lockcon_entry2 *entry);

/* For the probe path. */
void lockcon_note_sleep(const struct lockcon_recording *rec, bool blocks,
			const struct lockcon_frame *from, u64 now);
void lockcon_journals_waking(enum lockcon_context context, struct task_struct *task, dev_t device,
			     const struct lockcon_frame *from);

#endif /* LOCKCON_SINKS_STALLS_BLOCKED_H */
