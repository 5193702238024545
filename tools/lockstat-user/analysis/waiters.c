// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the caller, the call and the object of every wait is most of the cost of counting it. So
 * the module may count by lock alone, and each lock's exact counts are then divided among its
 * samples. What the samples cannot stand for keeps an unknown waiter.
 */
#include <string.h>
#include <sys/param.h>

#include "analysis/pieces.h"
#include "model/blocked.h"

/* A weight's count of waits has this many steps to a wait. */
#define FRACTIONS	1024

/**
 * struct lock_waits - the waits that one row of the module's counts
 * @hh: among all
 * @key: of that row
 * @rest: its counts, less those that have gone into @divisions
 * @divisions: among the samples that stand for others, and among those that stand for themselves
 * @longest: the longest of all those samples
 * @object: the one that all of them have, or 0
 */
struct lock_waits {
	UT_hash_handle hh;
	struct lockcon_key2 key;
	struct lockcon_counts rest;
	struct division divisions[2];
	const struct lockcon_sample *longest;
	__u64 object;
};

static struct lock_waits *find(struct lock_waits *all, const struct lockcon_key2 *of)
{
	const struct lockcon_key2 key = key_with(*of, LOCKCON_KEY_LOCK);
	struct lock_waits *waits;

	HASH_FIND(hh, all, &key, sizeof(key), waits);
	return waits;
}

/* Takes the rows of the present interval out of @profile. */
static struct lock_waits *take_rows(struct profile *profile)
{
	struct lock_waits *all = NULL, *waits;
	struct profile_entry *entry, *next;

	HASH_ITER(hh, profile->entries, entry, next) {
		const struct row *row = &entry->row;

		if (row->sort != ROW_WAITS || row->flags || row->began != profile->stamp ||
		    is_blocked(row->key.type))
			continue;
		waits = zalloc(sizeof(*waits));
		waits->key = row->key;
		waits->rest = row->counts;
		HASH_ADD(hh, all, key, sizeof(waits->key), waits);
		HASH_DEL(profile->entries, entry);
		free(entry);
	}
	return all;
}

/* Returns the division that @wait belongs to, and sets its *@weight there. */
static struct division *weigh(struct lock_waits *waits, const struct lockcon_sample *wait,
			      struct extent extent, struct lockcon_counts *weight)
{
	bool is_itself = extent.is_certain || !extent.time;

	*weight = counts_of_one(extent.length, wait->to);
	weight->wait_min = waits->rest.wait_min;
	weight->wait_max = MIN(extent.length, waits->rest.wait_max);
	weight->wait_total = is_itself ? extent.length : extent.time;
	weight->contended = is_itself ? 1 : scaled(FRACTIONS, extent.time, extent.length ?: 1);
	return &waits->divisions[is_itself];
}

static void allot(struct lock_waits *waits)
{
	struct division *others = waits->divisions, *own = others + 1;
	struct lockcon_counts *rest = &waits->rest;
	__u64 time;

	own->whole = counts_take(rest, own->weights.contended, own->weights.wait_total);
	time = MIN(rest->wait_total, MOST_SCALING * others->weights.wait_total);
	if (time)
		others->whole = counts_take(rest, scaled(rest->contended, time, rest->wait_total),
					    time);
	/* Nanoseconds that belong to no wait are the difference between two readings of a clock. */
	if (!rest->contended && own->weights.wait_total)
		own->whole.wait_total += counts_take(rest, 0, rest->wait_total).wait_total;
}

static bool has_rest(const struct lock_waits *waits)
{
	return waits->rest.contended || waits->rest.wait_total;
}

static void add_rest(struct profile *profile, const struct lock_waits *waits)
{
	struct row row = { ROW_WAITS, .key = waits->key, .counts = waits->rest };

	stpcpy(row.key.comm, UNKNOWN_WAITER);
	row.key.object = waits->object;
	if (waits->longest && length_of(waits->longest) >= row.counts.wait_max)
		row.counts.wait_max = MIN(row.counts.wait_max, row.counts.wait_total);
	if (has_rest(waits))
		profile_add(profile, &row);
}

/* @samples has a pointer to each sample of a wait that the present interval's rows count. */
void divide_among_waiters(struct profile *profile, const struct chains *chains,
			  const UT_array *samples)
{
	struct lock_waits *all = take_rows(profile), *waits;
	const struct instants *instants = &chains->index.instants;
	__u64 origin = profile->about.origin;
	struct division *division;
	struct row row = { ROW_WAITS };

	for_each_in_array(const struct lockcon_sample *, each, samples) {
		const struct lockcon_sample *wait = *each;

		waits = find(all, &wait->key);
		if (!waits)
			continue;
		division = weigh(waits, wait, extent_of(instants, wait, origin), &row.counts);
		counts_add(&division->weights, &row.counts);
		waits->object = !waits->longest || waits->object == wait->key.object ?
				wait->key.object : 0;
		if (!waits->longest || length_of(wait) > length_of(waits->longest))
			waits->longest = wait;
	}
	for_each_in_hash(each, all) {
		allot(each);
		add_rest(profile, each);
	}
	for_each_in_array(const struct lockcon_sample *, each, samples) {
		const struct lockcon_sample *wait = *each;

		waits = find(all, &wait->key);
		if (!waits)
			continue;
		division = weigh(waits, wait, extent_of(instants, wait, origin), &row.counts);
		row.counts = division_next(division, row.counts);
		if (wait == waits->longest && !has_rest(waits))
			row.counts.wait_max = waits->rest.wait_max;
		row.key = wait->key;
		row.key.user_stack = user_stack_of(chains, wait);
		row.key = key_with(row.key, profile->about.keys);
		if (row.counts.contended || row.counts.wait_total || wait == waits->longest)
			profile_add(profile, &row);
	}
	hash_free(all, free);
}
