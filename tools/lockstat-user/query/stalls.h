/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_STALLS_H
#define LOCKSTAT_STALLS_H

#include "query/explain.h"
#include "query/pastimes.h"

/**
 * struct stalls - what explain has to say; do not move or copy it, as @report points to @query
 * @query: selects the waits of every class, whether or not they have ended
 * @report: ranks those waits
 * @nr_shown: how many of its lines are worth a reader's attention
 * @waits: the sum of all the waits
 * @findings: the first of them
 * @ran: the tasks that ran the most
 * @slept: and those that slept the most by choice
 * @is_listed: the text is to have the budget's table, and the lines of @report
 * @matter: some finding does
 * @is_known: the run could tell; if not, @matter is false, but that is no all-clear
 * @is_pooled: some of the selected tasks' time may be only under OTHER_TASKS
 */
struct stalls {
	struct query query;
	struct report report;
	size_t nr_shown;
	struct lockcon_counts waits;
	struct finding *findings;
	struct pastime ran[MAX_PASTIMES];
	struct pastime slept[MAX_PASTIMES];
	bool is_listed;
	bool matter;
	bool is_known;
	bool is_pooled;
};

struct query stalls_query(const struct query *by_lock);
__u64 active_time(const struct report *report);
bool budget_has_line(const struct report *report, enum budget_line line);
void stalls_find(const struct profile *profile, const struct query *by_lock, bool chosen,
		 bool verbose, struct stalls *stalls);
void stalls_free(struct stalls *stalls);

#endif /* LOCKSTAT_STALLS_H */
