// SPDX-License-Identifier: GPL-2.0
/* One sorted array has every way to look up every sample, so each lookup is a binary search. */
#include <sys/param.h>

#include "analysis/index.h"
#include "model/blocked.h"
#include "model/names.h"
#include "util/array.h"

/* A wait may have this many others that end inside it, and still be found as the innermost. */
#define MAX_INNER_WAITS	64

struct slot slot_of_task(enum shelf shelf, const struct lockcon_key2 *task)
{
	return (struct slot){ task->task_start, task->pid, shelf };
}

/* A semaphore has the address of the spinlock inside it. The lock 0 stands for rtnl_mutex. */
struct slot slot_of_lock(enum shelf shelf, const struct lockcon_key2 *lock)
{
	bool has_kind = lock->lock && !is_blocked(lock->type) && shelf != SHELF_LIKELY;

	return (struct slot){ lock->lock, has_kind ? kind_of(lock->type) + 1 : 0, shelf };
}

/* By file, or else by task, since catch does not record the files of short waits. */
struct slot slot_of_refaults(const struct lockcon_key2 *wait)
{
	return (struct slot){ wait->object ?: wait->task_start, !wait->object, SHELF_REFAULTS };
}

static int by_slot(const struct slot *a, const struct slot *b)
{
	return compare(a->shelf, b->shelf) ?: compare(a->id, b->id) ?:
	       compare(a->detail, b->detail);
}

/* A sample that ends later comes later. Of those that tie, the first to be recorded stays first. */
static int by_place(const void *left, const void *right)
{
	const struct ref *a = left, *b = right;

	return by_slot(&a->slot, &b->slot) ?: compare(a->time, b->time) ?:
	       compare(a->reach, b->reach) ?: (a->sample > b->sample) - (a->sample < b->sample);
}

static void shelve(UT_array *refs, struct slot slot, const struct lockcon_sample *sample)
{
	const struct ref ref = {
		slot, slot.shelf == SHELF_ENDINGS ? sample->to : sample->from, sample->to, sample,
	};

	utarray_push_back(refs, &ref);
}

static void shelve_wait(UT_array *refs, const struct lockcon_sample *wait)
{
	const struct lockcon_key2 *key = &wait->key;

	if (key->context == LOCKCON_CONTEXT_TASK)
		shelve(refs, slot_of_task(SHELF_WAITS, key), wait);
	if (!strncmp(key->comm, JOURNAL_THREAD, strlen(JOURNAL_THREAD)))
		shelve(refs, (struct slot){ key->task_start, 0, SHELF_JOURNALS }, wait);
	if (wait->flags & LOCKCON_SAMPLE_REFAULT)
		shelve(refs, slot_of_refaults(key), wait);
	if (key->lock && !is_reader(key->type) && !is_spinning(key->type) &&
	    (!is_blocked(key->type) || key->type == BLOCKED_WRITEBACK))
		shelve(refs, slot_of_lock(SHELF_WRITERS, key), wait);
}

static void shelve_sample(UT_array *refs, const struct lockcon_sample *sample)
{
	const struct lockcon_key2 *key = &sample->key;

	switch (sample->kind) {
	case LOCKCON_SAMPLE_RUNNING:
		shelve(refs, slot_of_task(SHELF_RUNNING, key), sample);
		shelve(refs, (struct slot){ sample->cpu, 0, SHELF_CPUS }, sample);
		if (key->lock)
			shelve(refs, (struct slot){ key->lock, 0, SHELF_WINNERS }, sample);
		break;
	case LOCKCON_SAMPLE_QUEUED:
		shelve(refs, slot_of_task(SHELF_QUEUED, key), sample);
		if (sample->flags & SAMPLE_LOOKED &&
		    !strncmp(key->comm, "kworker/", strlen("kworker/")))
			shelve(refs, (struct slot){ .shelf = SHELF_WORKERS }, sample);
		break;
	case LOCKCON_SAMPLE_THROTTLED:
		shelve(refs, (struct slot){ sample->value, 0, SHELF_THROTTLED }, sample);
		break;
	case LOCKCON_SAMPLE_WAIT:
		shelve_wait(refs, sample);
		break;
	case LOCKCON_SAMPLE_WAKE:
		shelve(refs, sample->flags & LOCKCON_SAMPLE_BLOCKED ?
			     (struct slot){ key->lock, 0, SHELF_WAKERS } :
			     slot_of_lock(SHELF_ENDINGS, key), sample);
		break;
	case LOCKCON_SAMPLE_OWNER:
		shelve(refs, slot_of_lock(sample->flags & LOCKCON_SAMPLE_GUESS ? SHELF_LIKELY :
									      SHELF_OWNERS, key),
		       sample);
		break;
	case LOCKCON_SAMPLE_RELEASE:
		shelve(refs, slot_of_lock(SHELF_ENDINGS, key), sample);
		break;
	case LOCKCON_SAMPLE_USER_STACK:
		shelve(refs, slot_of_task(SHELF_USER_STACKS, key), sample);
		break;
	case LOCKCON_SAMPLE_SLEEP:
		if (sample->flags & LOCKCON_SAMPLE_STOPPED)
			shelve(refs, slot_of_task(SHELF_STOPPED, key), sample);
		break;
	case LOCKCON_SAMPLE_IO_LIMIT:
		shelve(refs, (struct slot){ sample->value, 0, SHELF_IO_LIMITS }, sample);
		break;
	case LOCKCON_SAMPLE_LOST:
		shelve(refs, (struct slot){ .shelf = SHELF_LOST }, sample);
		break;
	}
}

/* A look, and a retry, tell of a wait so far. A later sample with the same start has more of it. */
static void find_replaced(struct index *index)
{
	for (const struct ref *ref = index->refs; ref + 1 < index->refs + index->nr; ref++) {
		const struct lockcon_sample *next = ref[1].sample;

		if (ref->slot.shelf != SHELF_WAITS || by_slot(&ref->slot, &ref[1].slot) ||
		    ref->time != ref[1].time)
			continue;
		/* A look is dated when it is over, by which time the wait may have ended. */
		if (next->flags & SAMPLE_LOOKED && !(ref->sample->flags & SAMPLE_LOOKED) &&
		    !(ref->sample->flags & LOCKCON_SAMPLE_RETRY))
			index->replaced[index_of(index, next)] = true;
		else
			index->replaced[index_of(index, ref->sample)] = true;
	}
}

/*
 * A lock's owner has exited, and a new task has been given its address. So the owner field seems to
 * name a task that was not yet born when the field was last read.
 */
static void keep_dead_owners(struct index *index)
{
	const struct lockcon_sample *impostor = NULL;

	for (struct ref *ref = index->refs + 1; ref < index->refs + index->nr; ref++) {
		const struct lockcon_sample *before = ref[-1].sample, *owner = ref->sample;

		if (ref->slot.shelf != SHELF_OWNERS || by_slot(&ref->slot, &ref[-1].slot) ||
		    !(before->flags & LOCKCON_SAMPLE_EXITED) || !*owner->key.comm ||
		    owner->flags & LOCKCON_SAMPLE_TAKER)
			continue;
		if (owner->key.task_start > ref[-1].time)
			impostor = owner;
		if (impostor && is_same_task(&impostor->key, &owner->key))
			ref->sample = before;
	}
}

void index_init(struct index *index, const struct samples *samples)
{
	UT_array *refs = array_of(sizeof(struct ref));
	size_t nr = 0;

	*index = (struct index){ samples, instants_of(samples) };
	for_each_sample(sample, samples)
		shelve_sample(refs, sample);
	index->nr = utarray_len(refs);
	/* The index takes the array's memory over. */
	index->refs = (struct ref *)refs->d ?: zalloc(sizeof(*index->refs));
	free(refs);
	qsort(index->refs, index->nr, sizeof(*index->refs), by_place);

	index->replaced = zalloc(samples_nr(samples) + 1);
	find_replaced(index);
	for (const struct ref *ref = index->refs; ref < index->refs + index->nr; ref++) {
		struct ref *kept = &index->refs[nr];

		if (index->replaced[index_of(index, ref->sample)])
			continue;
		*kept = *ref;
		if (nr++ && !by_slot(&kept->slot, &kept[-1].slot))
			kept->reach = MAX(kept->reach, kept[-1].reach);
	}
	index->nr = nr;
	keep_dead_owners(index);
}

void index_free(struct index *index)
{
	free(index->instants.at);
	free(index->refs);
	free(index->replaced);
}

/* The first ref that is in @slot and at or after @time, or is in a later slot. */
static const struct ref *bound(const struct index *index, const struct slot *slot, __u64 time,
			       bool by_reach)
{
	const struct ref *low = index->refs, *high = low + index->nr;

	while (low < high) {
		const struct ref *middle = low + (high - low) / 2;

		if ((by_slot(&middle->slot, slot) ?:
		     compare(by_reach ? middle->reach : middle->time, time)) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct ref *if_in(const struct index *index, const struct ref *ref,
			       const struct slot *slot)
{
	return ref < index->refs + index->nr && !by_slot(&ref->slot, slot) ? ref : NULL;
}

/* The first in @slot whose time is @time or later. */
const struct ref *index_from(const struct index *index, struct slot slot, __u64 time)
{
	return if_in(index, bound(index, &slot, time, false), &slot);
}

/* The last in @slot whose time is @time or earlier. */
const struct ref *index_until(const struct index *index, struct slot slot, __u64 time)
{
	const struct ref *after = bound(index, &slot, time + 1, false);

	return after > index->refs ? if_in(index, after - 1, &slot) : NULL;
}

/* The first ref on @shelf whose slot has @id or a greater one. */
const struct ref *index_next_slot(const struct index *index, enum shelf shelf, __u64 id)
{
	const struct ref *ref = bound(index, &(struct slot){ id, 0, shelf }, 0, false);

	return ref < index->refs + index->nr && ref->slot.shelf == shelf ? ref : NULL;
}

const struct ref *index_next(const struct index *index, const struct ref *ref)
{
	return if_in(index, ref + 1, &ref->slot);
}

/* Of the samples in @slot that span @time, the one that began first. */
const struct lockcon_sample *index_oldest(const struct index *index, struct slot slot, __u64 time)
{
	const struct ref *ref = if_in(index, bound(index, &slot, time, true), &slot);

	return ref && ref->time <= time ? ref->sample : NULL;
}

/* Of those, the one that began last. */
const struct lockcon_sample *index_innermost(const struct index *index, struct slot slot,
					     __u64 time)
{
	const struct ref *ref = index_until(index, slot, time);

	if (!ref || ref->reach < time)
		return NULL;
	/* The reach shows that an earlier ref of this slot spans the time. */
	for (int i = 0; i < MAX_INNER_WAITS; i++, ref--) {
		if (ref->sample->to >= time)
			return ref->sample;
	}
	return index_oldest(index, slot, time);
}

const struct ref *index_previous(const struct index *index, const struct ref *ref)
{
	return ref > index->refs ? if_in(index, ref - 1, &ref->slot) : NULL;
}
