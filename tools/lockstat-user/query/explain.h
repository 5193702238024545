/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_EXPLAIN_H
#define LOCKSTAT_EXPLAIN_H

#include "query/causes.h"
#include "query/remedies.h"

#define EXPLAINED_PARTIES 5

enum aspect {
	ASPECT_WAITERS,
	ASPECT_HOLDERS,
	ASPECT_WORST,
	NR_ASPECTS
};

/* The reports that explain one lock. Do not move or copy it: @reports point to @queries. */
struct explanation {
	struct query queries[NR_ASPECTS];
	struct report reports[NR_ASPECTS];
	struct cause causes;
	const struct remedy *remedy;
};

struct lockcon_config explain_config(const struct query *by_lock);
struct explanation *explain_lines(const struct profile *profile, const struct query *by_lock,
				  const struct line *lines, size_t nr, size_t max_lines);
void explanations_free(struct explanation *explanations, size_t nr);

#endif /* LOCKSTAT_EXPLAIN_H */
