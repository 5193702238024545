// SPDX-License-Identifier: GPL-2.0
/* How one wait divides among its holders. */
#include <string.h>

#include "blame/shares.h"
#include "util/array.h"
#include "util/memory.h"

static int by_holder(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return compare(a->known, b->known) ?: memcmp(&a->holder, &b->holder, sizeof(a->holder));
}

/* Leaves one share for each holder. */
static void merge(struct shares *shares)
{
	size_t kept = 0;

	if (shares->nr < 2)
		return;
	qsort(shares->at, shares->nr, sizeof(*shares->at), by_holder);
	for (size_t i = 1; i < shares->nr; i++) {
		struct share *last = &shares->at[kept];

		if (by_holder(last, &shares->at[i])) {
			shares->at[++kept] = shares->at[i];
		} else {
			counts_add(&last->counts, &shares->at[i].counts);
			states_add(last->states, shares->at[i].states);
		}
	}
	shares->nr = kept + 1;
}

/* Adds one hold, which lasted for the sum of @states. @holder is NULL if it is not known. */
void shares_add(struct shares *shares, const struct lockcon_key *holder, const __u64 *states)
{
	struct share *share;

	if (shares->nr == shares->room) {
		merge(shares);
		if (shares->nr >= shares->room / 2) {
			shares->room = shares->room * 2 ?: 2;
			shares->at = must(reallocarray(shares->at, shares->room, sizeof(*share)));
		}
	}

	share = &shares->at[shares->nr++];
	*share = (struct share){
		.known = holder,
		.counts = counts_of_one(sum_of(states, NR_STATES), 0),
	};
	if (holder)
		share->holder = *holder;
	states_add(share->states, states);
}

void shares_lengthen_last(struct shares *shares, enum state state, __u64 length)
{
	struct share *share = &shares->at[shares->nr - 1];

	share->states[state] += length;
	share->counts = counts_of_one(share->counts.wait_total + length, 0);
}

/*
 * Merges the shares, and makes them add up to the figures of their @wait, which
 * leave out the waits nested in it. There must be one at least.
 */
void shares_finish(struct shares *shares, const struct lockcon_counts *wait)
{
	__u64 sum = 0, seen = 0, total = 0, spin = 0;

	shares->at[shares->nr - 1].counts.failed = wait->failed;
	merge(shares);
	for (size_t i = 0; i < shares->nr; i++)
		sum += shares->at[i].counts.wait_total;

	for (size_t i = 0; i < shares->nr; i++) {
		struct lockcon_counts *counts = &shares->at[i].counts;

		seen += counts->wait_total;
		counts->wait_total = scaled(seen, wait->wait_total, sum) - total;
		total += counts->wait_total;
		counts->wait_spin = scaled(total, wait->wait_spin, wait->wait_total) - spin;
		spin += counts->wait_spin;
		counts->wait_min = scaled(counts->wait_min, wait->wait_total, sum);
		counts->wait_max = scaled(counts->wait_max, wait->wait_total, sum);
		counts->last = wait->last;
		apportion(shares->at[i].states, NR_STATES, counts->wait_total);
	}
}

void shares_free(struct shares *shares)
{
	free(shares->at);
}
