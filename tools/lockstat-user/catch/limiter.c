// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "catch/limiter.h"
#include "model/row.h"

void limiter_open_window(struct limiter *limiter, __u64 now)
{
	limiter->until = limiter->until ?: now + WINDOW_NS;
}

/* Those of @likeness, or else the first that are unused, or else the last. */
static struct repeats *repeats_of(struct limiter *limiter, __u64 likeness)
{
	struct repeats *repeats = limiter->repeats;

	while (repeats->nr_told && repeats->likeness != likeness)
		repeats++;
	return repeats;
}

/*
 * Returns a number for a stall whose longest wait is @longest so far, or 0 if the stall is to have
 * no entry yet. A repeat that is twice as long as the others is news.
 */
__u64 limiter_admit(struct limiter *limiter, __u64 likeness, __u64 longest, __u64 now)
{
	struct repeats *repeats = repeats_of(limiter, likeness);

	limiter_open_window(limiter, now);
	if (limiter->nr_told >= STALLS_PER_WINDOW ||
	    (repeats->nr_told >= REPEATS_PER_WINDOW && longest < 2 * repeats->longest_told))
		return 0;
	limiter->nr_told++;
	repeats->nr_told++;
	repeats->likeness = likeness;
	repeats->longest_told = MAX(repeats->longest_told, longest);
	repeats->number = ++limiter->last_number;
	return repeats->number;
}

/* A stall that has had an entry has grown since. */
void limiter_note_length(struct limiter *limiter, __u64 likeness, __u64 longest)
{
	struct repeats *repeats = repeats_of(limiter, likeness);

	if (repeats->nr_told)
		repeats->longest_told = MAX(repeats->longest_told, longest);
}

void limiter_leave_out(struct limiter *limiter, __u64 likeness, const struct lockcon_counts *waits,
		       __u64 now)
{
	struct repeats *repeats = repeats_of(limiter, likeness);

	limiter_open_window(limiter, now);
	if (!repeats->nr_told)
		repeats = &limiter->repeats[STALLS_PER_WINDOW];
	if (!repeats->nr_left_out++)
		repeats->left_out = NO_COUNTS;
	counts_add(&repeats->left_out, waits);
}

/* Gives one count of the stalls that were left out. After the last, closes the window instead. */
bool limiter_next_count(struct limiter *limiter, struct entry *entry)
{
	for (size_t i = 0; i <= STALLS_PER_WINDOW; i++) {
		struct repeats *repeats = &limiter->repeats[i];

		if (!repeats->nr_left_out)
			continue;
		*entry = (struct entry){
			ENTRY_LEFT_OUT, read_clock(CLOCK_REALTIME), repeats->number,
			.nr_stalls = repeats->nr_left_out, .waits = repeats->left_out,
		};
		repeats->nr_left_out = 0;
		return true;
	}
	*limiter = (struct limiter){ .last_number = limiter->last_number };
	return false;
}
