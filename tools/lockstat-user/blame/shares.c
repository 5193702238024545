// SPDX-License-Identifier: GPL-2.0
/* How one wait divides among its holders. */
#include <string.h>

#include "blame/shares.h"
#include "model/names.h"
#include "util/array.h"
#include "util/memory.h"

/* In a profile with this many rows, a wait with more than MOST_PAIRS holders is pooled. */
#define ROWS_BEFORE_POOLING	50000
#define MOST_PAIRS		8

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

static int by_time(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return compare(b->counts.wait_total, a->counts.wait_total) ?: by_holder(a, b);
}

static void forget_task(struct share *share)
{
	if (share->known)
		key_set_many_tasks(&share->holder);
}

static void forget_holder(struct share *share)
{
	if (share->known)
		*share = (struct share){
			.counts = share->counts,
			.states[STATE_LOST] = share->counts.wait_total,
		};
}

/*
 * If @shares is over its limit, applies @forget to all but the largest shares, and merges
 * those that then have the same holder.
 */
static void coarsen(struct shares *shares, void (*forget)(struct share *))
{
	if (!shares->limit || shares->nr <= shares->limit)
		return;
	qsort(shares->at, shares->nr, sizeof(*shares->at), by_time);
	for (size_t i = shares->limit / 2; i < shares->nr; i++)
		forget(&shares->at[i]);
	merge(shares);
}

void shares_add_share(struct shares *shares, struct share share)
{
	if (shares->nr == shares->room) {
		merge(shares);
		coarsen(shares, forget_task);
		coarsen(shares, forget_holder);
		if (!shares->room || shares->nr > shares->room / 2) {
			shares->room = shares->room * 2 ?: 2;
			shares->at = must(reallocarray(shares->at, shares->room, sizeof(share)));
		}
	}
	shares->at[shares->nr++] = share;
}

/* Adds one hold, which lasted for the sum of @states. @holder is NULL if it is not known. */
void shares_add(struct shares *shares, const struct lockcon_key2 *holder, const __u64 *states)
{
	struct share share = {
		.known = holder && !states[STATE_NO_TAKER],
		.counts = counts_of_one(sum_of(states, NR_STATES), 0),
	};

	if (share.known)
		share.holder = *holder;
	states_add(share.states, states);
	shares_add_share(shares, share);
}

void shares_lengthen_last(struct shares *shares, enum state state, __u64 length)
{
	struct share *share = &shares->at[shares->nr - 1];

	share->states[share->states[STATE_NO_TAKER] ? STATE_NO_TAKER : state] += length;
	share->counts = counts_of_one(share->counts.wait_total + length, 0);
}

__u64 shares_time(const struct shares *shares)
{
	__u64 sum = 0;

	for (size_t i = 0; i < shares->nr; i++)
		sum += shares->at[i].counts.wait_total;
	return sum;
}

/*
 * Merges the shares, and makes them add up to the figures of their @wait, which
 * leave out the waits nested in it. There must be one at least.
 */
static void finish(struct shares *shares, const struct lockcon_counts *wait)
{
	__u64 sum = shares_time(shares), seen = 0, total = 0, spin = 0;

	shares->at[shares->nr - 1].counts.failed = wait->failed;
	merge(shares);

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

static bool is_same_holder(const struct share *a, const struct share *b)
{
	return a->known == b->known &&
	       !memcmp(&a->holder, &b->holder, offsetof(struct lockcon_key2, call));
}

/*
 * The sum of the shares of the holder that has the most time. Those differ in their calls and user
 * stacks, and the sum gets those of the largest. @shares must have been charged.
 */
struct share shares_chief(const struct shares *shares)
{
	struct share chief = {}, sum = {};
	__u64 largest = 0;

	for (const struct share *share = shares->at; share < shares->at + shares->nr; share++) {
		if (share == shares->at || !is_same_holder(share, &sum)) {
			sum = (struct share){ .counts = NO_COUNTS };
			largest = 0;
		}
		if (share->counts.wait_total >= largest) {
			largest = share->counts.wait_total;
			sum.holder = share->holder;
			sum.known = share->known;
		}
		counts_add(&sum.counts, &share->counts);
		states_add(sum.states, share->states);
		if (share == shares->at || sum.counts.wait_total > chief.counts.wait_total)
			chief = sum;
	}
	return chief;
}

/* A row with the waiter and the counts of @waits, and the holder and the states of @share. */
struct row share_as_row(const struct share *share, enum row_sort sort, const struct row *waits)
{
	struct row row = *waits;

	row.sort = sort;
	row.key.length = 0;
	row.holder.type = row.key.type;
	if (share->known) {
		row.flags |= ROW_HAS_HOLDER;
		row.holder = share->holder;
	}
	/* A grace period has no holder, known or not. */
	if (!is_grace(row.key.type))
		states_add(row.states, share->states);
	return row;
}

static const struct share *largest_of(const struct shares *shares)
{
	const struct share *largest = shares->at;

	for (const struct share *share = largest; share < shares->at + shares->nr; share++) {
		if (share->counts.wait_total > largest->counts.wait_total)
			largest = share;
	}
	return largest;
}

/*
 * Divides the figures of @waits among @shares, and adds a row for each holder to @profile.
 *
 * Thousands of tasks that pass through a short queue would each add dozens of rows. So once
 * @profile is large, a wait with many holders keeps its task only in its largest share's row.
 */
void shares_charge(struct shares *shares, const struct row *waits, struct profile *profile)
{
	const struct share *only_pair = NULL;

	finish(shares, &waits->counts);
	if (shares->nr > MOST_PAIRS && HASH_COUNT(profile->entries) >= ROWS_BEFORE_POOLING)
		only_pair = largest_of(shares);
	for (const struct share *share = shares->at; share < shares->at + shares->nr; share++) {
		struct row row = share_as_row(share, ROW_BLAME, waits);

		row.counts = share->counts;
		if (only_pair && share != only_pair)
			key_set_many_tasks(&row.key);
		profile_add(profile, &row);
	}
}

void shares_free(struct shares *shares)
{
	free(shares->at);
}
