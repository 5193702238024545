/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_UNMATCHED_H
#define LOCKSTAT_UNMATCHED_H

#include "model/profile.h"
#include "query/filter.h"

#define MAX_NEAREST 3

/**
 * struct unmatched - an item of a filter that matches no wait of a profile
 * @next: the next such item
 * @option: the filter's letter: L, S or G
 * @word: the item; the filter's
 * @only_blocked: it does match blocked waits, which the filter leaves out
 * @nearest: the names in the profile that are most like it, and then NULL; the catalog's
 */
struct unmatched {
	struct unmatched *next;
	char option;
	const char *word;
	bool only_blocked;
	const char *nearest[MAX_NEAREST + 1];
};

bool filter_matches_any(const struct profile *profile, const struct filter *filter);
struct unmatched *unmatched_find(const struct profile *profile, const struct filter *filter);
void unmatched_free(struct unmatched *list);

#endif /* LOCKSTAT_UNMATCHED_H */
