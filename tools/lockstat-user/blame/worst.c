// SPDX-License-Identifier: GPL-2.0
/* Filters apply once locks have their names, so each set of waits that one could pick is kept. */
#include "blame/worst.h"

struct bucket {
	UT_hash_handle hh;
	struct lockcon_key key;
	size_t nr;
	size_t shortest;
	struct row *rows;
};

static struct bucket *bucket_of(struct worst *worst, const struct lockcon_key *of)
{
	struct lockcon_key key = { .type = of->type };
	struct bucket *bucket;

	if (worst->keys & LOCKCON_KEY_LOCK) {
		key.lock = of->lock;
		key.place = of->place;
	}
	if (worst->keys & LOCKCON_KEY_STACK)
		key.stack = of->stack;
	if (worst->keys & LOCKCON_KEY_CGROUP)
		key.cgroup = of->cgroup;

	HASH_FIND(hh, worst->buckets, &key, sizeof(key), bucket);
	if (!bucket) {
		bucket = zalloc(sizeof(*bucket));
		bucket->key = key;
		HASH_ADD(hh, worst->buckets, key, sizeof(key), bucket);
	}
	return bucket;
}

void worst_offer(struct worst *worst, const struct row *row)
{
	struct bucket *bucket = bucket_of(worst, &row->key);

	if (bucket->nr < worst->depth) {
		bucket->rows = must(reallocarray(bucket->rows, bucket->nr + 1, sizeof(*row)));
		bucket->rows[bucket->nr++] = *row;
	} else if (row->counts.wait_total > bucket->rows[bucket->shortest].counts.wait_total) {
		bucket->rows[bucket->shortest] = *row;
	} else {
		return;
	}

	for (size_t i = 0; i < bucket->nr; i++) {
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

/* Leaves @worst empty. */
void worst_move(struct worst *worst, struct profile *profile)
{
	for_each_in_hash(bucket, worst->buckets) {
		for (size_t i = 0; i < bucket->nr; i++)
			profile_add(profile, &bucket->rows[i]);
	}
	hash_free(worst->buckets, free_bucket);
}
