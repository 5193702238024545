/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_RECORDING_JOURNAL_H
#define LOCKCON_SINKS_RECORDING_JOURNAL_H

#include <linux/list.h>

#include "core/loss.h"
#include "core/wait.h"
#include "lib/store/rings.h"
#include "lib/unwind/frame.h"

struct pid_namespace;

/**
 * struct lockcon_journal - see journal.c
 * @holder_keys: as in struct lockcon_config
 * @max_stack: likewise
 * @rings: the entries
 * @pins: the waits that began before the journal did. From here on, for the reader alone.
 * @start: when the journal began
 * @pass_start: when the reader's pass over the rings began, or 0 between passes
 * @reopened: that pass has emptied the rings, and opened them if they were closed
 */
struct lockcon_journal {
	u32 holder_keys;
	u32 max_stack;
	struct lockcon_rings rings;

	struct list_head pins;
	u64 start;
	u64 pass_start;
	bool reopened;
};

/* The size of an entry that has no use for the fields after @field. */
#define LOCKCON_UP_TO(field)	offsetofend(struct lockcon_entry2, field)

struct lockcon_journal *lockcon_journal_new(u32 holder_keys, u32 max_stack, bool brief);
void lockcon_journal_start(struct lockcon_journal *journal, u64 start);
void lockcon_journal_next(struct lockcon_journal *journal, struct lockcon_entry2 *entry);
void lockcon_journal_stop(struct lockcon_journal *journal);
void lockcon_journal_free(struct lockcon_journal *journal);

/* For the probe path. */
bool lockcon_journal_write(struct lockcon_journal *journal, const struct lockcon_entry2 *entry,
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
void lockcon_journal_sched(struct lockcon_journal *journal, enum lockcon_what what, u64 now,
			   pid_t pid, u64 queue, u16 flags);

/*
 * For the commonest entries, which are filled in where they lie. Returns room for the first
 * @size bytes of one, a multiple of 8; or NULL. The caller sets all of those bytes, and commits.
 */
static __always_inline struct lockcon_entry2 *lockcon_journal_claim(struct lockcon_journal *journal,
								    size_t size, u64 time)
{
	struct lockcon_entry2 *entry = lockcon_rings_claim(&journal->rings, size, time, false);

	if (unlikely(!entry))
		lockcon_lose(LOCKCON_LOSS_JOURNAL);
	return entry;
}

static __always_inline void lockcon_journal_commit(struct lockcon_journal *journal)
{
	lockcon_rings_commit(&journal->rings);
}

#endif /* LOCKCON_SINKS_RECORDING_JOURNAL_H */
