// SPDX-License-Identifier: GPL-2.0
/*
 * What a task or a lock was doing at earlier instants, in bounded memory.
 *
 * A wait is explained by systematic sampling. Its instants are the multiples of its grain, a
 * power of two that gives the wait from 32 to 64 of them, and each instant is followed to a root.
 *
 * A wait that covers the time T, and has not ended, is at least now - T long. So T can only be
 * asked about if T is a multiple of grain_of(now - T). A stretch with no such instant is dropped,
 * and that loses nothing. At most 64 stretches are left for each doubling of age.
 */
#include <string.h>
#include <sys/param.h>

#include "chain/past.h"
#include "util/memory.h"

#define LEAST_INSTANTS 32

__u64 grain_of(__u64 length)
{
	return 1ULL << (63 - __builtin_clzll(length / LEAST_INSTANTS | LEAST_GRAIN));
}

/* The first instant from @time on that can still be asked about, with @least_grain or more. */
__u64 next_instant(__u64 time, __u64 now, __u64 least_grain)
{
	__u64 grain = grain_of(now - MIN(time, now)), finer = roundup(time, grain / 2);

	if (grain <= least_grain)
		return roundup(time, least_grain);
	return grain_of(now - MIN(finer, now)) < grain ? finer : roundup(time, grain);
}

static int is_needed(const struct stretch *stretch, const struct window *window)
{
	return next_instant(MAX(stretch->from, window->horizon), window->now, LEAST_GRAIN) <
	       stretch->until;
}

/* The index of the first stretch that ends after @time. */
static unsigned int search(const struct past *past, __u64 time)
{
	unsigned int low = 0, high = past->nr;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (past->at[middle].until <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void make_room(struct past *past, const struct window *window)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < past->nr; i++) {
		if (is_needed(&past->at[i], window))
			past->at[kept++] = past->at[i];
	}
	past->nr = kept;
	if (kept >= past->room / 2) {
		past->room = 2 * past->room ?: 2;
		past->at = must(reallocarray(past->at, past->room, sizeof(*past->at)));
	}
}

/* Adds the first part of @stretch that @past does not cover yet. */
void past_add(struct past *past, struct stretch stretch, const struct window *window)
{
	unsigned int i;

	if (!is_needed(&stretch, window))
		return;
	if (past->nr == past->room)
		make_room(past, window);

	for (i = search(past, stretch.from); i < past->nr && past->at[i].from <= stretch.from; i++)
		stretch.from = past->at[i].until;
	if (i < past->nr)
		stretch.until = MIN(stretch.until, past->at[i].from);
	if (stretch.from >= stretch.until)
		return;
	memmove(&past->at[i + 1], &past->at[i], (past->nr++ - i) * sizeof(stretch));
	past->at[i] = stretch;
}

/* The stretch that covers @instant, or NULL. Lowers *@until to the time when the answer changes. */
const struct stretch *past_at(const struct past *past, __u64 instant, __u64 *until)
{
	unsigned int i = search(past, instant);
	const struct stretch *stretch = i < past->nr ? &past->at[i] : NULL;

	if (!stretch)
		return NULL;
	*until = MIN(*until, stretch->from > instant ? stretch->from : stretch->until);
	return stretch->from > instant ? NULL : stretch;
}

void past_free(struct past *past)
{
	free(past->at);
	*past = (struct past){};
}
