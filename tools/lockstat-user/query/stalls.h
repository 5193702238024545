/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_STALLS_H
#define LOCKSTAT_STALLS_H

#include "query/explain.h"

/**
 * struct stalls - what explain has to say; do not move or copy it, as @report points to @query
 * @query: selects the waits of every class, whether or not they have ended
 * @report: ranks those waits
 * @explanations: one for each line of @report
 * @nr_shown: how many of those lines are worth a reader's attention
 * @waits: the sum of all the waits
 * @matter: the verdict
 * @is_known: the run could tell; if not, @matter is false, but that is no all-clear
 */
struct stalls {
	struct query query;
	struct report report;
	struct explanation *explanations;
	size_t nr_shown;
	struct lockcon_counts waits;
	bool matter;
	bool is_known;
};

struct query stalls_query(const struct query *by_lock);
__u64 active_time(const struct report *report);
bool budget_has_line(const struct report *report, enum budget_line line);
void stalls_find(const struct profile *profile, const struct query *by_lock, bool chosen,
		 struct stalls *stalls);
void stalls_free(struct stalls *stalls);

#endif /* LOCKSTAT_STALLS_H */
