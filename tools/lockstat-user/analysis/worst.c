// SPDX-License-Identifier: GPL-2.0
/*
 * The longest waits with one key. Filters are applied later, once locks have names, so every
 * key that a filter could select needs a bucket of its own.
 */
#include "analysis/worst.h"
#include "model/blocked.h"
#include "util/array.h"

struct bucket {
	UT_hash_handle hh;
	struct lockcon_key2 key;
	size_t nr;
	size_t shortest;
	struct row *rows;
};

static struct bucket *bucket_of(struct worst *worst, const struct lockcon_key2 *of)
{
	struct lockcon_key2 key = { .type = of->type };
	struct bucket *bucket;

	if (worst->keys & LOCKCON_KEY_LOCK) {
		key.lock = of->lock;
		key.place = of->place;
		key.object = of->object;
		/* A blocked wait has no lock, and goes by the name of a function on its stack. */
		if (is_blocked(of->type))
			key.stack = of->stack;
	}
	if (worst->keys & LOCKCON_KEY_STACK)
		key.stack = of->stack;
	if (worst->keys & LOCKCON_KEY_CGROUP)
		key.cgroup = of->cgroup;
	if (worst->keys & LOCKCON_KEY_PROCESS)
		key.process = of->process;

	HASH_FIND(hh, worst->buckets, &key, sizeof(key), bucket);
	if (!bucket) {
		bucket = zalloc(sizeof(*bucket));
		bucket->key = key;
		HASH_ADD(hh, worst->buckets, key, sizeof(key), bucket);
	}
	return bucket;
}

static void find_shortest(struct bucket *bucket)
{
	bucket->shortest = 0;
	for (size_t i = 1; i < bucket->nr; i++) {
		if (bucket->rows[i].counts.wait_total <
		    bucket->rows[bucket->shortest].counts.wait_total)
			bucket->shortest = i;
	}
}

static void free_bucket(struct bucket *bucket)
{
	free(bucket->rows);
	free(bucket);
}

static int by_value(const void *left, const void *right)
{
	return compare(*(const __u64 *)left, *(const __u64 *)right);
}

static __u64 median_length(const struct worst *worst)
{
	__u64 *lengths = zalloc(worst->nr * sizeof(*lengths)), median;
	size_t nr = 0;

	for_each_in_hash(bucket, worst->buckets) {
		for (size_t i = 0; i < bucket->nr; i++)
			lengths[nr++] = bucket->rows[i].counts.wait_total;
	}
	qsort(lengths, nr, sizeof(*lengths), by_value);
	median = lengths[nr / 2];
	free(lengths);
	return median;
}

static void drop_shorter_half(struct worst *worst)
{
	struct bucket *bucket, *next;

	worst->floor = median_length(worst) + 1;
	HASH_ITER(hh, worst->buckets, bucket, next) {
		size_t kept = 0;

		for (size_t i = 0; i < bucket->nr; i++) {
			if (bucket->rows[i].counts.wait_total >= worst->floor)
				bucket->rows[kept++] = bucket->rows[i];
		}
		worst->nr -= bucket->nr - kept;
		bucket->nr = kept;
		if (kept) {
			bucket->rows = must(reallocarray(bucket->rows, kept, sizeof(struct row)));
			find_shortest(bucket);
		} else {
			HASH_DEL(worst->buckets, bucket);
			free_bucket(bucket);
		}
	}
}

void worst_offer(struct worst *worst, const struct row *row)
{
	struct bucket *bucket;

	if (row->counts.wait_total < worst->floor)
		return;
	bucket = bucket_of(worst, &row->key);
	if (bucket->nr < worst->depth) {
		bucket->rows = must(reallocarray(bucket->rows, bucket->nr + 1, sizeof(*row)));
		bucket->rows[bucket->nr++] = *row;
		worst->nr++;
	} else if (row->counts.wait_total > bucket->rows[bucket->shortest].counts.wait_total) {
		bucket->rows[bucket->shortest] = *row;
	} else {
		return;
	}
	find_shortest(bucket);
	if (worst->nr > MAX_WORST_ROWS)
		drop_shorter_half(worst);
}

/* Leaves @worst empty. */
void worst_move(struct worst *worst, struct profile *profile)
{
	for_each_in_hash(bucket, worst->buckets) {
		for (size_t i = 0; i < bucket->nr; i++)
			profile_add(profile, &bucket->rows[i]);
	}
	profile->about.worst_floor = worst->floor;
	hash_free(worst->buckets, free_bucket);
	*worst = (struct worst){ worst->depth, worst->keys };
}
