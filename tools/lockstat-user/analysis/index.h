/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the samples about one task, CPU or lock at one time. */
#ifndef LOCKSTAT_INDEX_H
#define LOCKSTAT_INDEX_H

#include "model/samples.h"

/* How the name of the thread of an ext4's journal starts. The device's name follows. */
#define JOURNAL_THREAD	"jbd2/"

/* The ways to look a sample up. Each is sorted by the start of its samples, unless it says so. */
enum shelf {
	SHELF_WAITS,		/* by task */
	SHELF_QUEUED,		/* by task */
	SHELF_RUNNING,		/* by task */
	SHELF_USER_STACKS,	/* by task */
	SHELF_CPUS,		/* the running tasks, by CPU */
	SHELF_WINNERS,		/* the same, by the spinning lock that their CPU got last */
	SHELF_THROTTLED,	/* by run queue */
	SHELF_OWNERS,		/* by lock */
	SHELF_LIKELY,		/* the likely readers, by lock */
	SHELF_ENDINGS,		/* releases and wakeups, by lock, and sorted by their ends */
	SHELF_WRITERS,		/* the waits that are no reader's, by lock or folio */
	SHELF_WAKERS,		/* of blocked waits, by the sleeper's start time */
	SHELF_WORKERS,		/* the worker threads that a look has found starved */
	SHELF_JOURNALS,		/* the waits of ext4's journal threads, by start time */
	SHELF_STOPPED,		/* by task */
	SHELF_IO_LIMITS,	/* by disk */
	SHELF_REFAULTS,		/* by file, or else by task */
	SHELF_LOST,
};

/* A place on a shelf. */
struct slot {
	__u64 id;
	__u32 detail;
	__u32 shelf;
};

/**
 * struct ref - one sample in one slot
 * @slot: where
 * @time: what the slot is sorted by
 * @reach: the latest end of this sample and of those before it in the slot
 * @sample: the sample
 */
struct ref {
	struct slot slot;
	__u64 time;
	__u64 reach;
	const struct lockcon_sample *sample;
};

/**
 * struct index - good until a sample is added or dropped
 * @samples: what it is of
 * @instants: theirs
 * @refs: sorted by slot and time
 * @nr: how many those are
 * @replaced: for each sample, whether it is a wait so far that a later sample has whole
 */
struct index {
	const struct samples *samples;
	struct instants instants;
	struct ref *refs;
	size_t nr;
	bool *replaced;
};

void index_init(struct index *index, const struct samples *samples);
void index_free(struct index *index);

struct slot slot_of_task(enum shelf shelf, const struct lockcon_key2 *task);
struct slot slot_of_refaults(const struct lockcon_key2 *wait);
struct slot slot_of_lock(enum shelf shelf, const struct lockcon_key2 *lock);

/* These give NULL if there is no such sample. */
const struct ref *index_from(const struct index *index, struct slot slot, __u64 time);
const struct ref *index_until(const struct index *index, struct slot slot, __u64 time);
const struct ref *index_next_slot(const struct index *index, enum shelf shelf, __u64 id);
const struct ref *index_next(const struct index *index, const struct ref *ref);
const struct ref *index_previous(const struct index *index, const struct ref *ref);
const struct lockcon_sample *index_innermost(const struct index *index, struct slot slot,
					     __u64 time);
const struct lockcon_sample *index_oldest(const struct index *index, struct slot slot, __u64 time);

/* Visits the refs of @slot from @time on. */
#define for_each_ref_from(ref, index, slot, time)                        \
	for (const struct ref *ref = index_from(index, slot, time); ref; \
	     ref = index_next(index, ref))

static inline size_t index_of(const struct index *index, const struct lockcon_sample *sample)
{
	return sample - samples_first(index->samples);
}

static inline bool is_same_task(const struct lockcon_key2 *a, const struct lockcon_key2 *b)
{
	return a->task_start == b->task_start && a->pid == b->pid && a->context == b->context;
}

#endif /* LOCKSTAT_INDEX_H */
