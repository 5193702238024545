/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PROFILE_H
#define LOCKSTAT_PROFILE_H

#include "model/catalog.h"
#include "model/row.h"

struct profile_entry {
	UT_hash_handle hh;
	struct row row;
};

/**
 * struct profile - all that is known of a recording; needs no kernel to read
 * @entries: one for each distinct row, in no order
 * @nr_foreign: rows left out because their flags are newer than this reader
 * @catalog: what their keys refer to
 * @status: the duration, sources and losses
 *
 * An empty profile is all zeroes.
 */
struct profile {
	struct profile_entry *entries;
	__u64 nr_foreign;
	struct catalog catalog;
	struct lockcon_status status;
};

void profile_add(struct profile *profile, const struct row *row);
void profile_free(struct profile *profile);

#endif /* LOCKSTAT_PROFILE_H */
