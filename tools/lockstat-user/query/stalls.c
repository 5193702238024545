// SPDX-License-Identifier: GPL-2.0
/* Gathers what explain has to say: the findings, and a list of the waits of all classes. */
#include <sys/param.h>

#include "query/stalls.h"
#include "util/clock.h"

#define DEFAULT_STALLS	5
/* By default, a line with less of the wait time is left out, unless it has a long wait. */
#define LEAST_PERCENT	2
#define LONG_NS		(100 * NS_PER_MS)

struct query stalls_query(const struct query *by_lock)
{
	struct query query = *by_lock;

	query.filter = with_blocked(query.filter);
	query.in_flight = true;
	query.past_wrappers = true;
	return query;
}

static struct lockcon_counts all_waits(const struct report *report)
{
	struct lockcon_counts sum = report->in_flight;

	for (enum wait_class class = 0; class < NR_CLASSES; class++)
		counts_add(&sum, &report->sums[class]);
	return sum;
}

/*
 * The time that the tasks did not spend asleep by choice. The waits of interrupts, and those of a
 * capture with no budget, are in no line of the budget, so this is at least the time of the waits.
 */
__u64 active_time(const struct report *report)
{
	return MAX(sum_of(report->budget.lines, BUDGET_ASLEEP), all_waits(report).wait_total);
}

/* False if the time of @line was not measured. */
bool budget_has_line(const struct report *report, enum budget_line line)
{
	if (line == BUDGET_CPU_WAIT)
		return !report->budget.cpu_wait_unknown;
	return line != BUDGET_GRACE || report->budget.lines[line] ||
	       LOCKCON_GRACE_TYPES & ~report->unmeasured;
}

static bool could_see(const struct report *report)
{
	return !report->about.watched_none &&
	       !(report->nr_unanswered_paths && filter_has_path(&report->query->filter));
}

static bool is_minor(const struct stalls *stalls, const struct line *line)
{
	const struct lockcon_counts *waits = &line->figures.waits;

	return waits->wait_max <= LONG_NS &&
	       waits->wait_total < scaled(stalls->waits.wait_total, LEAST_PERCENT, 100);
}

/* @chosen: the user has asked for a number of lines, or for some waits, and so gets them anyway. */
void stalls_find(const struct profile *profile, const struct query *by_lock, bool chosen,
		 bool verbose, struct stalls *stalls)
{
	const struct table *table = &stalls->report.main;

	*stalls = (struct stalls){ stalls_query(by_lock), .is_listed = chosen || verbose };
	if (!chosen)
		stalls->query.max_lines = DEFAULT_STALLS;
	pivot(profile, &stalls->query, &stalls->report);
	stalls->waits = all_waits(&stalls->report);
	stalls->findings = findings_of(profile, &stalls->query);
	pastimes_of(profile, &stalls->query, ROW_RUNNING, stalls->ran);
	pastimes_of(profile, &stalls->query, ROW_ASLEEP, stalls->slept);
	stalls->matter = stalls->findings && stalls->findings->rank;
	stalls->is_known = stalls->matter || could_see(&stalls->report);

	stalls->nr_shown = stalls->is_listed ? table->nr : 0;
	while (!chosen && stalls->nr_shown > 1 &&
	       is_minor(stalls, &table->lines[stalls->nr_shown - 1]))
		stalls->nr_shown--;
	stalls->explanations = explain_all(profile, &stalls->report);
}

void stalls_free(struct stalls *stalls)
{
	explanations_free(stalls->explanations, stalls->report.main.nr);
	findings_free(stalls->findings);
	report_free(&stalls->report);
}
