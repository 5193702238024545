// SPDX-License-Identifier: GPL-2.0
#include "model/profile.h"

void profile_add(struct profile *profile, const struct row *row)
{
	struct profile_entry *entry;

	HASH_FIND(hh, profile->entries, row, ROW_IDENTITY_SIZE, entry);
	if (entry) {
		counts_add(&entry->row.counts, &row->counts);
		states_add(entry->row.states, row->states);
		return;
	}
	entry = zalloc(sizeof(*entry));
	entry->row = *row;
	HASH_ADD(hh, profile->entries, row, ROW_IDENTITY_SIZE, entry);
}

void profile_free(struct profile *profile)
{
	hash_free(profile->entries, free);
	catalog_free(&profile->catalog);
}
