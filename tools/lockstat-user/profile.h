/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PROFILE_H
#define LOCKSTAT_PROFILE_H

#include <stddef.h>
#include <linux/lockcon.h>

#include "symbols.h"

struct profile_entry {
	struct lockcon_row row;
	struct profile_entry *next;
};

/**
 * struct profile - all that is known of a recording; needs no kernel to read
 * @entries: one for each distinct set of flags and key, in no order
 * @nr_entries: how many
 * @index: finds an entry by its flags and key
 * @nr_foreign: rows left out because their flags are newer than this reader
 * @locks: names for the entries' locks
 * @callers: names for their callers
 * @status: the duration, sources and losses
 *
 * An empty profile is all zeroes.
 */
struct profile {
	struct profile_entry *entries;
	size_t nr_entries;
	void *index;
	__u64 nr_foreign;
	struct symbols locks;
	struct symbols callers;
	struct lockcon_status status;
};

void counts_add(struct lockcon_counts *sum, const struct lockcon_counts *counts);
int profile_add(struct profile *profile, const struct lockcon_row *row);
void profile_free(struct profile *profile);

#endif /* LOCKSTAT_PROFILE_H */
