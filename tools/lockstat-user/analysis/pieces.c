// SPDX-License-Identifier: GPL-2.0
/*
 * Divides a sampled wait among its chains.
 *
 * A wait that could not have been missed counts with its own length, which its instants only
 * divide. A shorter one counts with the weight of its instants, which is right on average: the
 * chance that it has a sample is its length divided by that weight.
 */
#include <sys/param.h>

#include "analysis/pieces.h"

/* About this many chains are made at most, however many waits there are. */
#define MAX_CHAINS	400000
#define MOST_PER_WAIT	4096
/* A new piece is merged with any like one among this many before it. */
#define LOOK_BACK	8

/* The run began at @origin. */
struct extent extent_of(const struct instants *instants, const struct lockcon_sample *wait,
			__u64 origin)
{
	__u64 to = MIN(wait->to, instants->until), from = MIN(MAX(wait->from, origin), to);
	struct extent extent = {
		.length = to - from,
		.first = instants_before(instants, from),
		.end = instants_before(instants, to + 1),
	};

	extent.time = instants->at[extent.end].before - instants->at[extent.first].before;
	/* An instant lies anywhere in its period, so two may be up to two periods apart. */
	extent.is_certain = wait->flags & (LOCKCON_SAMPLE_LONG | LOCKCON_SAMPLE_ONGOING) ||
			    (extent.time &&
			     extent.length >= 2 * (extent.time / (extent.end - extent.first)));
	if (extent.is_certain)
		extent.time = extent.length;
	return extent;
}

size_t instants_per_wait(size_t nr_waits)
{
	return MIN(MAX(MAX_CHAINS / MAX(nr_waits, 1), 1), MOST_PER_WAIT);
}

/* Visits at most @max instants. */
struct walk walk_of(const struct instants *instants, struct extent extent, size_t max)
{
	return (struct walk){ instants, extent, howmany(extent.end - extent.first, max),
			      extent.first };
}

bool walk_on(struct walk *walk)
{
	const struct instant *at = walk->instants->at;
	const struct extent *extent = &walk->extent;
	size_t first = walk->next, end = MIN(first + walk->stride, extent->end);
	__u64 weight, point;

	if (first >= extent->end)
		return false;
	walk->next = end;
	weight = at[end].before - at[first].before;
	walk->seen += weight;
	walk->share = scaled(extent->time, walk->seen,
			     at[extent->end].before - at[extent->first].before) - walk->given;
	walk->given += walk->share;

	/* The choice is by weight. It must be repeatable, and not keep step with the workload. */
	point = at[first].before +
		scaled(at[first].time * 0x9e3779b97f4a7c15ULL >> 32, weight, 1ULL << 32);
	while (first + 1 < end && at[first + 1].before <= point)
		first++;
	walk->time = at[first].time;
	return true;
}

/* No nanosecond counts twice, so an instant belongs only to a task's innermost wait. */
bool is_innermost(const struct index *index, const struct lockcon_sample *wait, __u64 time)
{
	return wait->key.context != LOCKCON_CONTEXT_TASK ||
	       index_innermost(index, slot_of_task(SHELF_WAITS, &wait->key), time) == wait;
}

static bool is_like(const struct piece *a, const struct piece *b)
{
	return a->wait == b->wait && a->chain == b->chain && a->culprit.state == b->culprit.state &&
	       a->culprit.known == b->culprit.known &&
	       a->culprit.has_released == b->culprit.has_released &&
	       !memcmp(&a->culprit.key, &b->culprit.key, sizeof(a->culprit.key));
}

static void add_piece(struct chains *chains, struct piece piece, __u64 time, UT_array *pieces)
{
	size_t nr = utarray_len(pieces);

	piece.chain = chain_at(chains, piece.wait, time, 0, &piece.culprit);
	if (piece.chain)
		add_slice(chains, piece.wait, piece.wait->key.type, piece.chain, &piece.culprit,
			  piece.time);
	for (size_t i = nr; i-- > nr - MIN(nr, LOOK_BACK);) {
		struct piece *other = _utarray_eltptr(pieces, i);

		if (is_like(other, &piece)) {
			other->time += piece.time;
			return;
		}
	}
	utarray_push_back(pieces, &piece);
}

/* Appends the pieces of @wait, from at most @max of its instants, to @pieces. */
void add_pieces(struct chains *chains, const struct lockcon_sample *wait, struct extent extent,
		size_t max, UT_array *pieces)
{
	struct walk walk = walk_of(&chains->index.instants, extent, max);
	struct piece piece = { wait, extent.time, extent.is_certain };
	__u64 start = MIN(wait->to, chains->index.instants.until) - extent.length;

	if (extent.first == extent.end)
		add_piece(chains, piece, wait->flags & LOCKCON_SAMPLE_ONGOING ? wait->to : start,
			  pieces);
	while (walk_on(&walk)) {
		piece.time = walk.share;
		if (is_innermost(&chains->index, wait, walk.time))
			add_piece(chains, piece, walk.time, pieces);
	}
}
