/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_DIFF_H
#define LOCKSTAT_DIFF_H

#include "query/findings.h"
#include "query/pivot.h"

enum side {
	BEFORE,
	AFTER,
	NR_SIDES
};

/* A root that matters on either side, with the time lost to it on each. */
struct finding_pair {
	const struct finding *finding;
	__u64 times[NR_SIDES];
};

/* Returns an array of pairs, the largest change first. The caller frees it. */
UT_array *pair_findings(const struct report *reports);

/* Moves the lines out of the two @reports, which must not have been cut to a maximum length. */
struct table diff(struct report *reports, size_t max_lines);

#endif /* LOCKSTAT_DIFF_H */
