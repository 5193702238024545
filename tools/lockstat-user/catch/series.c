// SPDX-License-Identifier: GPL-2.0
/*
 * A task at the limit on dirty pages, on memory or on I/O sleeps briefly again and again, and so
 * does one that retries a lock. Such waits are never routine, so they add up to a stall.
 */
#include <sys/param.h>

#include "analysis/pieces.h"
#include "catch/series.h"
#include "model/blocked.h"
#include "util/array.h"

/* A series ends at a pause of this length, plus that of two periods between instants. */
#define PAUSE_NS	(500 * NS_PER_MS)
/* The waits must fill this part of a series' span. */
#define LEAST_PART	4
/* The samples of one series may be read this far apart. */
#define FORGET_NS	(10 * NS_PER_SECOND)

/* Whether a wait for a disk may really be for io.max, or for memory. */
static bool is_io_suspect(const struct profile *profile)
{
	for_each_sample(sample, &profile->samples) {
		if (sample->kind == LOCKCON_SAMPLE_IO_LIMIT ||
		    sample->flags & LOCKCON_SAMPLE_REFAULT)
			return true;
	}
	return false;
}

static bool may_be_member(const struct profile *profile, const struct lockcon_sample *sample,
			  __u64 over, bool suspects_io)
{
	if (sample->kind != LOCKCON_SAMPLE_WAIT || !(sample->flags & LOCKCON_SAMPLE_WANTED) ||
	    sample->flags & (SAMPLE_TOLD | SAMPLE_LOOKED) || !is_blocked(sample->key.type))
		return false;
	if (sample->flags & LOCKCON_SAMPLE_RETRY)
		return true;
	return length_of(sample) < over &&
	       (sample->key.type == BLOCKED_DIRTY || memory_signs(&profile->catalog, sample) ||
		(suspects_io && has_trait(sample->key.type, ON_DISK)));
}

bool series_are_behind(const struct profile *profile, __u64 over)
{
	bool suspects_io = is_io_suspect(profile);

	for_each_sample(sample, &profile->samples) {
		if (may_be_member(profile, sample, over, suspects_io))
			return true;
	}
	return false;
}

/* Returns the series of @wait, if that is at a limit after all. */
static struct series *add_member(struct series **all, struct chains *chains,
				 const struct lockcon_sample *wait)
{
	const struct instants *instants = &chains->index.instants;
	struct extent extent = extent_of(instants, wait, 0);
	__u64 instant = extent.first < extent.end ? instants->at[extent.end - 1].time : wait->to;
	__u32 chain = chain_at(chains, wait, instant, 0, NULL);
	enum link_kind root = root_of_chain(&chains->catalog->links, chain)->kind;
	__u64 period = extent.first < extent.end ? instants->at[extent.first].weight : 0, from;
	struct series *series;

	if (root < LINK_DIRTY && !(wait->flags & LOCKCON_SAMPLE_RETRY))
		return NULL;
	HASH_FIND(hh, *all, &wait->key.task_start, sizeof(wait->key.task_start), series);
	if (!series) {
		series = zalloc(sizeof(*series));
		series->wait.key = wait->key;
		HASH_ADD(hh, *all, wait.key.task_start, sizeof(wait->key.task_start), series);
	}
	if (!series->time || wait->from > series->wait.to + PAUSE_NS + 2 * period) {
		series->time = 0;
		series->wait.from = wait->from;
		series->wait.to = 0;
	}
	/* A later sample of some retries includes the earlier ones. */
	series->time += extent_of(instants, wait, series->wait.to + 1).time;
	from = series->wait.from;
	series->wait = *wait;
	series->wait.from = from;
	series->chain = chain;
	return series;
}

static int by_end(const void *a, const void *b)
{
	return compare((*(const struct lockcon_sample **)a)->to,
		       (*(const struct lockcon_sample **)b)->to);
}

/* Takes in the new samples of @profile, which @chains is of. */
void series_update(struct series **all, struct profile *profile, struct chains *chains, __u64 over,
		   series_fn *take, void *context)
{
	UT_array *members = array_of(sizeof(struct lockcon_sample *));
	bool suspects_io = is_io_suspect(profile);
	struct series *series, *next;

	HASH_ITER(hh, *all, series, next) {
		if (series->wait.to + FORGET_NS < profile->about.looked) {
			HASH_DEL(*all, series);
			free(series);
		}
	}
	for_each_sample(sample, &profile->samples) {
		if (!may_be_member(profile, sample, over, suspects_io))
			continue;
		sample->flags |= SAMPLE_TOLD;
		utarray_push_back(members, &sample);
	}
	if (utarray_len(members))
		utarray_sort(members, by_end);
	for_each_in_array(const struct lockcon_sample *, member, members) {
		series = add_member(all, chains, *member);
		if (series && MIN(series->time, length_of(&series->wait)) >= over &&
		    series->time >= length_of(&series->wait) / LEAST_PART)
			take(series, context);
	}
	utarray_free(members);
}
