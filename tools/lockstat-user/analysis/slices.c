// SPDX-License-Identifier: GPL-2.0
/* Keeps the times of the instants that an analysis visits, for the outputs with a time axis. */
#include <sys/param.h>

#include "analysis/hops.h"
#include "analysis/pieces.h"
#include "model/blocked.h"
#include "model/slice.h"

/* One release may wake many readers. */
#define MAX_SKIPPED	64

static const struct lockcon_sample *wake_of(const struct chains *chains,
					    const struct lockcon_sample *wait)
{
	const struct lockcon_sample *wake;
	const struct ref *ref;

	if (wait->kind != LOCKCON_SAMPLE_WAIT || wait->flags & LOCKCON_SAMPLE_ONGOING)
		return NULL;
	if (is_blocked(wait->key.type)) {
		wake = waker_of(chains, wait);
		return wake && !(wake->flags & SAMPLE_LOOKED) ? wake : NULL;
	}
	ref = index_until(&chains->index, slot_of_lock(SHELF_ENDINGS, &wait->key), wait->to);
	for (int i = 0; ref && i < MAX_SKIPPED; i++, ref = index_previous(&chains->index, ref)) {
		if (ref->sample->kind == LOCKCON_SAMPLE_WAKE && ref->sample->from == wait->from)
			return ref->sample;
	}
	return NULL;
}

/* A holder that is waiting has the stacks of that wait. Otherwise it has those of its release. */
static struct lockcon_key2 holder_of(const struct chains *chains, const struct culprit *culprit)
{
	const struct lockcon_sample *wait;
	struct lockcon_key2 key;

	if (!culprit || !culprit->known)
		return (struct lockcon_key2){};
	wait = wait_of(chains, &culprit->key);
	if (!wait)
		return culprit->key;
	key = wait->key;
	key.user_stack = user_stack_of(chains, wait);
	return key;
}

/*
 * The instant that @chains is aimed at is in @sample, has @chain, and stands for @time. The first
 * slice of a sample begins as that does, and the last ends as that does. @culprit may be NULL.
 */
void add_slice(const struct chains *chains, const struct lockcon_sample *sample, unsigned int type,
	       __u32 chain, const struct culprit *culprit, __u64 time)
{
	const struct about *about = &chains->profile->about;
	UT_array *slices = chains->profile->slices;
	__u64 offset = about->began - about->origin;
	struct slice slice, *last;

	if (!slices)
		return;
	slice = (struct slice){
		MAX(sample->from, about->origin) + offset,
		MAX(MIN(sample->to, chains->index.instants.until), about->origin) + offset,
		time, chain, sample, .key = sample->key, .holder = holder_of(chains, culprit),
	};
	last = utarray_back(slices);
	if (last && last->sample == sample) {
		if (last->chain == chain && is_same_task(&last->holder, &slice.holder) &&
		    last->holder.stack == slice.holder.stack) {
			last->time += time;
			return;
		}
		last->until = MAX(MIN(last->from + last->time, chains->time + offset), last->from);
		slice.from = MIN(last->until, slice.until);
	}
	slice.wake = wake_of(chains, sample);
	slice.key.type = type;
	slice.key.user_stack = user_stack_of(chains, sample);
	if (is_blocked(type))
		slice.key.lock = 0;
	utarray_push_back(slices, &slice);
}
