// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "catch/limiter.h"
#include "model/row.h"

void limiter_open_window(struct limiter *limiter, __u64 now)
{
	limiter->until = limiter->until ?: now + WINDOW_NS;
}

/* Those of @likeness, or else some that are unused, or else the last. */
static struct repeats *repeats_of(struct limiter *limiter, __u64 likeness)
{
	struct repeats *found = &limiter->repeats[MAX_LIKENESSES];

	for (struct repeats *each = found; each-- > limiter->repeats;) {
		if (each->number && each->likeness == likeness)
			return each;
		found = each->number ? found : each;
	}
	return found;
}

/*
 * Returns a number for a stall whose longest wait is @longest so far, or 0 if the stall is to have
 * no entry yet. A repeat that is twice as long as the others is news.
 */
__u64 limiter_admit(struct limiter *limiter, __u64 likeness, __u64 longest, __u64 now)
{
	struct repeats *repeats = repeats_of(limiter, likeness);

	limiter_open_window(limiter, now);
	if (limiter->nr_told >= STALLS_PER_WINDOW || longest < 2 * repeats->longest_told)
		return 0;
	limiter->nr_told++;
	limiter->last_number++;
	if (repeats < &limiter->repeats[MAX_LIKENESSES]) {
		repeats->likeness = likeness;
		repeats->number = limiter->last_number;
		limiter_note_length(limiter, likeness, longest, now);
	}
	return limiter->last_number;
}

/* A stall that has had an entry has grown since. */
void limiter_note_length(struct limiter *limiter, __u64 likeness, __u64 longest, __u64 now)
{
	struct repeats *repeats = repeats_of(limiter, likeness);

	if (!repeats->number)
		return;
	repeats->longest_told = MAX(repeats->longest_told, longest);
	repeats->last = now;
}

void limiter_leave_out(struct limiter *limiter, __u64 likeness, const struct lockcon_counts *waits,
		       __u64 now)
{
	struct repeats *repeats = repeats_of(limiter, likeness);

	limiter_open_window(limiter, now);
	if (repeats->number)
		repeats->last = now;
	else
		repeats = &limiter->repeats[MAX_LIKENESSES];
	if (!repeats->nr_left_out++)
		repeats->left_out = NO_COUNTS;
	counts_add(&repeats->left_out, waits);
}

/*
 * At the end of a window, gives one count of stalls that were left out, and that have stopped
 * repeating by @now. After the last, closes the window instead, and opens another if need be.
 */
bool limiter_next_count(struct limiter *limiter, __u64 now, struct entry *entry)
{
	bool has_repeats = false;

	for (size_t i = 0; i <= MAX_LIKENESSES; i++) {
		struct repeats was = limiter->repeats[i];

		if (was.number && now - was.last < REPEAT_NS) {
			has_repeats = true;
			continue;
		}
		limiter->repeats[i] = (struct repeats){};
		if (!was.nr_left_out)
			continue;
		*entry = (struct entry){
			ENTRY_LEFT_OUT, read_clock(CLOCK_REALTIME), was.number,
			.nr_stalls = was.nr_left_out, .waits = was.left_out,
		};
		return true;
	}
	limiter->nr_told = 0;
	limiter->until = has_repeats ? now + WINDOW_NS : 0;
	return false;
}
