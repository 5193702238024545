// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <sys/param.h>

#include "model/profile.h"

void counts_add(struct lockcon_counts *sum, const struct lockcon_counts *counts)
{
	sum->contended += counts->contended;
	sum->failed += counts->failed;
	sum->wait_total += counts->wait_total;
	sum->wait_spin += counts->wait_spin;
	sum->acquires += counts->acquires;
	sum->wait_min = MIN(sum->wait_min, counts->wait_min);
	sum->wait_max = MAX(sum->wait_max, counts->wait_max);
	sum->last = MAX(sum->last, counts->last);
}

void profile_add(struct profile *profile, const struct lockcon_row *row)
{
	/* The flags and the key come first in a row, and have no padding. */
	const size_t key_size = offsetof(struct lockcon_row, counts);
	struct profile_entry *entry;

	if (row->flags & ~(__u64)(LOCKCON_ROW_OVERFLOW | LOCKCON_ROW_WAITING)) {
		profile->nr_foreign++;
		return;
	}

	HASH_FIND(hh, profile->entries, row, key_size, entry);
	if (entry) {
		counts_add(&entry->row.counts, &row->counts);
		return;
	}
	entry = zalloc(sizeof(*entry));
	entry->row = *row;
	HASH_ADD(hh, profile->entries, row, key_size, entry);
}

void profile_free(struct profile *profile)
{
	hash_free(profile->entries, free);
	catalog_free(&profile->catalog);
}
