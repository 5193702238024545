// SPDX-License-Identifier: GPL-2.0
/*
 * Bounds the number of rows in each interval of a history. The largest rows stay whole, and
 * those of long waits before all. The rest lose some details and so merge, in three rounds. No time
 * is lost.
 */
#include <string.h>

#include "history/fold.h"
#include "model/blocked.h"
#include "util/array.h"

#define NR_ROUNDS	3

/* How many rows of one sort and interval each round leaves as they are. */
static size_t quota_of(enum row_sort sort, unsigned int round)
{
	static const size_t chains[NR_ROUNDS] = { 120, 80, 40 };

	return sort == ROW_CHAIN ? chains[round] :
	       sort == ROW_USAGE || sort == ROW_DIRTIED ? chains[round] / 10 : chains[round] / 2;
}

/* A root that is about a task means nothing without that task. */
static __u32 wait_and_root(struct links *links, const struct row *row)
{
	const struct link *root = root_of_chain(links, row->chain);
	struct link bare = { .kind = root->kind, .flags = root->flags, .device = root->device };

	if (limit_of(root).kind == root->kind)
		bare.key.cgroup = root->key.cgroup;
	if ((root->kind == LINK_PREEMPTED || root->kind == LINK_THROTTLED) ?
	    row->key.type != BLOCKED_CPU :
	    root->kind != LINK_IO && root->kind != LINK_GRACE && root->kind < LINK_PEER)
		bare = (struct link){};
	return prepend(links, (struct link){ .kind = LINK_WAIT, .key.type = row->key.type },
		       prepend(links, bare, 0));
}

static void blur(struct links *links, struct row *row, unsigned int round)
{
	struct lockcon_key2 *key = &row->key;

	*key = key_with(*key, LOCKCON_KEY_TASK | LOCKCON_KEY_CGROUP | LOCKCON_KEY_PROCESS |
			      LOCKCON_KEY_CALL);
	if (round < 1)
		return;
	/* A kernel thread has no call. */
	key->call = key->call ? LOCKCON_CALL_NATIVE | LOCKCON_CALL_COMPAT : 0;
	if (row->sort == ROW_CHAIN)
		row->chain = wait_and_root(links, row);
	if (round < 2)
		return;
	*key = (struct lockcon_key2){
		.type = key->type, .context = key->context, .call = key->call, .comm = OTHER_TASKS,
	};
}

static bool has_long_wait(const struct row *row)
{
	return row->counts.wait_max > LONG_WAIT_NS;
}

static int by_group_and_size(const struct profile_entry *left, const struct profile_entry *right)
{
	const struct row *a = &left->row, *b = &right->row;

	return compare(a->began, b->began) ?: compare(a->sort, b->sort) ?:
	       compare(has_long_wait(b), has_long_wait(a)) ?:
	       compare(b->counts.wait_total, a->counts.wait_total);
}

/* @profile has been made by fold(). */
void trim(struct profile *profile)
{
	struct profile kept = { .about = profile->about, .status = profile->status };

	for (unsigned int round = 0; round < NR_ROUNDS; round++) {
		struct profile_entry *rest;
		struct row last = {};
		size_t nr = 0;

		HASH_SORT(profile->entries, by_group_and_size);
		rest = profile->entries;
		profile->entries = NULL;
		for_each_in_hash(entry, rest) {
			struct row *row = &entry->row;

			nr = row->began == last.began && row->sort == last.sort ? nr + 1 : 0;
			last = *row;
			if (nr >= quota_of(row->sort, round) && row->sort < ROW_COVERED)
				blur(&profile->catalog.links, row, round);
			profile_add_as_is(nr < quota_of(last.sort, round) ? &kept : profile, row);
		}
		hash_free(rest, free);
	}
	for_each_in_hash(entry, kept.entries)
		profile_add_as_is(profile, &entry->row);
	profile_drop_rows(&kept);

	/* Only the names that the rows still have are copied. */
	fold(&kept, profile, ALL_TIME, profile->about.interval);
	profile_free(profile);
	*profile = kept;
}
