/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_RECORDING_JOURNAL_H
#define LOCKCON_SINKS_RECORDING_JOURNAL_H

#include "core/wait.h"
#include "lib/unwind/frame.h"

struct lockcon_journal;
struct pid_namespace;

/* The size of an entry that has no use for the fields after @field. */
#define LOCKCON_UP_TO(field)	offsetofend(struct lockcon_entry2, field)

struct lockcon_journal *lockcon_journal_new(u32 holder_keys, u32 max_stack);
void lockcon_journal_start(struct lockcon_journal *journal, u64 start);
void lockcon_journal_next(struct lockcon_journal *journal, struct lockcon_entry2 *entry);
void lockcon_journal_stop(struct lockcon_journal *journal);
void lockcon_journal_free(struct lockcon_journal *journal);

/* For the probe path. */
bool lockcon_journal_write(struct lockcon_journal *journal, struct lockcon_entry2 *entry,
			   size_t size);
void lockcon_journal_begin(struct lockcon_journal *journal, struct lockcon_wait *wait, bool wanted,
			   bool releases);
bool lockcon_journal_end(struct lockcon_journal *journal, const struct lockcon_wait *wait, u64 now,
			 const struct lockcon_key2 *key, const struct lockcon_counts *counts);
void lockcon_journal_cancel(struct lockcon_journal *journal, const struct lockcon_wait *wait);
void lockcon_journal_describe_release(const struct lockcon_journal *journal,
				      struct pid_namespace *pid_ns, struct lockcon_wait *holder,
				      const struct lockcon_frame *from,
				      struct lockcon_entry2 *entry);
void lockcon_journal_release(struct lockcon_journal *journal, struct lockcon_entry2 *entry);
void lockcon_journal_sched(struct lockcon_journal *journal, enum lockcon_what what, pid_t pid,
			   u64 queue, u16 flags);

#endif /* LOCKCON_SINKS_RECORDING_JOURNAL_H */
