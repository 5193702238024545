// SPDX-License-Identifier: GPL-2.0
/* Ranks the waits of all classes together, and decides whether any of them matters. */
#include <sys/param.h>

#include "query/stalls.h"
#include "util/clock.h"

/* Kernel waits matter if one is this long, or if they have this much of the active time. */
#define MATTERS_NS	(100 * NS_PER_MS)
#define MATTERS_PERCENT	5
/* Except that idle tasks have next to no active time, so a few short waits would be much of it. */
#define BRIEF_NS	(20 * NS_PER_MS)
#define BRIEF_PERCENT	2	/* of the run's duration */

#define DEFAULT_STALLS	5
/* By default, a line with less of the wait time is left out, unless it has a long wait. */
#define LEAST_PERCENT	2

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

static bool waits_matter(const struct lockcon_counts *waits, const struct report *report)
{
	if (waits->wait_max > MATTERS_NS)
		return true;
	if (waits->wait_max < BRIEF_NS &&
	    waits->wait_total <= scaled(report->status.duration, BRIEF_PERCENT, 100))
		return false;
	return waits->wait_total >= scaled(active_time(report), MATTERS_PERCENT, 100);
}

static bool is_minor(const struct stalls *stalls, const struct line *line)
{
	const struct lockcon_counts *waits = &line->figures.waits;

	return waits->wait_max <= MATTERS_NS &&
	       waits->wait_total < scaled(stalls->waits.wait_total, LEAST_PERCENT, 100);
}

/* @chosen: the user has asked for a number of lines, or for some waits, and so gets them anyway. */
void stalls_find(const struct profile *profile, const struct query *by_lock, bool chosen,
		 struct stalls *stalls)
{
	const struct table *table = &stalls->report.main;

	stalls->query = stalls_query(by_lock);
	if (!chosen)
		stalls->query.max_lines = DEFAULT_STALLS;
	pivot(profile, &stalls->query, &stalls->report);
	stalls->waits = all_waits(&stalls->report);
	stalls->matter = waits_matter(&stalls->waits, &stalls->report);
	stalls->is_known = stalls->matter || could_see(&stalls->report);

	stalls->nr_shown = chosen || stalls->matter ? table->nr : 0;
	while (!chosen && stalls->nr_shown > 1 &&
	       is_minor(stalls, &table->lines[stalls->nr_shown - 1]))
		stalls->nr_shown--;
	stalls->explanations = explain_all(profile, &stalls->report);
}

void stalls_free(struct stalls *stalls)
{
	explanations_free(stalls->explanations, stalls->report.main.nr);
	report_free(&stalls->report);
}
