// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "model/blocked.h"
#include "model/profile.h"

/* Returns false, and adds nothing, if @row would be a new one and there are @max_rows already. */
static bool add_within(struct profile *profile, const struct row *row, size_t max_rows)
{
	struct profile_entry *entry;
	unsigned int hash;

	HASH_VALUE(row, ROW_IDENTITY_SIZE, hash);
	HASH_FIND_BYHASHVALUE(hh, profile->entries, row, ROW_IDENTITY_SIZE, hash, entry);
	if (entry) {
		counts_add(&entry->row.counts, &row->counts);
		states_add(entry->row.states, row->states);
	} else if (HASH_COUNT(profile->entries) < max_rows) {
		entry = must(malloc(sizeof(*entry)));
		entry->row = *row;
		HASH_ADD_BYHASHVALUE(hh, profile->entries, row, ROW_IDENTITY_SIZE, hash, entry);
	}
	return entry;
}

void profile_add_as_is(struct profile *profile, const struct row *row)
{
	add_within(profile, row, SIZE_MAX);
}

/* Gives the keys of @row the ids of their user stacks, in place of those of the module's copies. */
void profile_settle_keys(const struct profile *profile, struct row *row)
{
	const struct user_stacks *stacks = &profile->catalog.user_stacks;

	row->key.user_stack = user_stacks_settled_id(stacks, row->key.user_stack);
	row->holder.user_stack = user_stacks_settled_id(stacks, row->holder.user_stack);
}

/* Adds a newly recorded row to the current interval, or to an overflow row if @profile is full. */
void profile_add(struct profile *profile, const struct row *recorded)
{
	unsigned int max_rows = profile->max_rows ?: MAX_ROWS;
	struct row row = *recorded;

	profile_settle_keys(profile, &row);
	if (is_single(row.sort)) {
		profile_add_as_is(profile, &row);
		return;
	}
	row.began = profile->stamp;
	if (add_within(profile, &row, max_rows))
		return;

	row.flags = ROW_OVERFLOW;
	row.key = (struct lockcon_key2){ .type = row.key.type, .context = row.key.context };
	row.holder = (struct lockcon_key2){ .type = row.sort == ROW_BLAME ? row.key.type : 0 };
	if (recorded->flags & ROW_HAS_HOLDER) {
		memset(row.states, 0, sizeof(row.states));
		row.states[STATE_LOST] = row.counts.wait_total;
	}
	if (add_within(profile, &row, max_rows + (profile->max_rows ?: MAX_OVERFLOW_ROWS)))
		return;
	row.began = 0;
	profile_add_as_is(profile, &row);
}

/* Applies @change to each row, and merges the rows that are then the same. */
static void change_rows(struct profile *profile,
			void (*change)(const struct profile *profile, struct row *row))
{
	struct profile_entry *entry, *next;

	HASH_ITER(hh, profile->entries, entry, next) {
		struct row row = entry->row;

		change(profile, &row);
		if (!memcmp(&row, &entry->row, ROW_IDENTITY_SIZE))
			continue;
		profile_add_as_is(profile, &row);
		HASH_DEL(profile->entries, entry);
		free(entry);
	}
}

static void forget_interval(const struct profile *profile, struct row *row)
{
	(void)profile;
	if (!is_single(row->sort))
		row->began = 0;
}

/* Forgets which interval the rows so far belong to, so that they take less room. */
void profile_merge_intervals(struct profile *profile)
{
	change_rows(profile, forget_interval);
}

/* Merges the rows whose user stacks have proven to be the same since the rows were added. */
void profile_settle_user_stacks(struct profile *profile)
{
	if (profile->catalog.user_stacks.copies)
		change_rows(profile, profile_settle_keys);
	for_each_sample(sample, &profile->samples)
		sample->key.user_stack = user_stacks_settled_id(&profile->catalog.user_stacks,
								sample->key.user_stack);
	profile->about.user_stacks_lost = profile->catalog.user_stacks.nr_unnamed;
	profile->about.user_stacks_unanswered = profile->catalog.user_stacks.nr_unanswered;
}

/* Pointers to all the rows: quicker to visit than the table. The caller frees the array. */
UT_array *profile_rows(const struct profile *profile)
{
	UT_array *rows = array_of(sizeof(struct row *));

	utarray_reserve(rows, HASH_COUNT(profile->entries));
	for_each_in_hash(entry, profile->entries)
		utarray_push_back(rows, &(const struct row *){ &entry->row });
	return rows;
}

/* How many of the waits that take a slot in the module had not ended when the recording did. */
__u64 profile_nr_in_flight(const struct profile *profile)
{
	__u64 nr = 0;

	for_each_in_hash(entry, profile->entries) {
		if (entry->row.sort == ROW_WAITING && !is_blocked(entry->row.key.type))
			nr += entry->row.counts.contended;
	}
	return nr;
}

void profile_drop_rows(struct profile *profile)
{
	hash_free(profile->entries, free);
	if (profile->slices)
		utarray_free(profile->slices);
	profile->slices = NULL;
}

void profile_free(struct profile *profile)
{
	profile_drop_rows(profile);
	samples_free(&profile->samples);
	catalog_free(&profile->catalog);
}
