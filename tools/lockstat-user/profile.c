// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile.h"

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

/* The flags and the key come first in a row, and have no padding. */
static int compare_entries(const void *left, const void *right)
{
	const struct profile_entry *a = left, *b = right;

	return memcmp(&a->row, &b->row, offsetof(struct lockcon_row, counts));
}

/* Returns -1 if memory ran out. */
int profile_add(struct profile *profile, const struct lockcon_row *row)
{
	struct profile_entry new = { .row = *row, .next = profile->entries };
	struct profile_entry **node, *entry;

	if (row->flags & ~(__u64)(LOCKCON_ROW_OVERFLOW | LOCKCON_ROW_WAITING)) {
		profile->nr_foreign++;
		return 0;
	}

	/* Count a wait in flight like a finished one, so that the two pivot alike. */
	if (row->flags & LOCKCON_ROW_WAITING) {
		new.row.counts.contended = 1;
		new.row.counts.wait_min = row->counts.wait_total;
		new.row.counts.wait_max = row->counts.wait_total;
	}

	node = tfind(&new, &profile->index, compare_entries);
	if (node) {
		counts_add(&(*node)->row.counts, &new.row.counts);
		return 0;
	}

	entry = malloc(sizeof(*entry));
	if (!entry)
		return -1;
	*entry = new;
	if (!tsearch(entry, &profile->index, compare_entries)) {
		free(entry);
		return -1;
	}
	profile->entries = entry;
	profile->nr_entries++;
	return 0;
}

void profile_free(struct profile *profile)
{
	tdestroy(profile->index, free);
	symbols_free(&profile->locks);
	symbols_free(&profile->callers);
}
