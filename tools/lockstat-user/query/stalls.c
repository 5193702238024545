// SPDX-License-Identifier: GPL-2.0
/* Gathers what explain has to say: the findings, and a list of the waits of all classes. */
#include <string.h>
#include <sys/param.h>

#include "query/stalls.h"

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
	if (line == BUDGET_ASLEEP)
		return !report->window.source;
	if (line == BUDGET_CPU_WAIT)
		return !report->budget.cpu_wait_unknown;
	return line != BUDGET_GRACE || report->budget.lines[line] ||
	       LOCKCON_GRACE_TYPES & ~report->unmeasured;
}

/* A window has no lifetimes to divide, so its budget is the sum of its rows. */
static struct budget budget_of_rows(const struct profile *profile, const struct query *query)
{
	struct tally *names = NULL;
	struct budget budget = {};

	for_each_in_hash(entry, profile->entries) {
		const struct row *row = &entry->row;

		if ((row->sort != ROW_CHAIN && row->sort != ROW_RUNNING) ||
		    row->key.type == BLOCKED_EVENT || row->key.context != LOCKCON_CONTEXT_TASK ||
		    !is_of_watched(row, query, &profile->catalog))
			continue;
		budget.lines[row->sort == ROW_RUNNING ? BUDGET_RUNNING :
			     budget_line_of(row->key.type)] += row->counts.wait_total;
		tally_add(&names, &row->key, row->key.pid, 1);
	}
	budget.nr_tasks = HASH_COUNT(names);
	tallies_free(&names);
	return budget;
}

/* Whether the tasks that @filter selects may have lost time that is on record only as others'. */
static bool is_pooled(const struct profile *profile, const struct filter *filter)
{
	if (profile->window.source != HISTORY || !(filter->pids || filter->cgroups))
		return false;
	for_each_in_hash(entry, profile->entries) {
		const struct row *row = &entry->row;

		if (row->sort == ROW_CHAIN && row->counts.wait_total > LONG_WAIT_NS &&
		    !strncmp(row->key.comm, OTHER_TASKS, LOCKCON_COMM_LEN))
			return true;
	}
	return false;
}

static bool could_see(const struct report *report)
{
	return !report->about.watched_none &&
	       !(report->nr_unanswered_paths && filter_has_path(&report->query->filter));
}

static bool is_minor(const struct stalls *stalls, const struct line *line)
{
	const struct lockcon_counts *waits = &line->figures.waits;

	return waits->wait_max <= LONG_WAIT_NS &&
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
	if (profile->window.source && profile->window.source != STALLS)
		stalls->report.budget = budget_of_rows(profile, &stalls->query);
	stalls->waits = all_waits(&stalls->report);
	stalls->findings = findings_of(profile, &stalls->query);
	pastimes_of(profile, &stalls->query, ROW_RUNNING, stalls->ran);
	pastimes_of(profile, &stalls->query, ROW_ASLEEP, stalls->slept);
	stalls->matter = stalls->findings && stalls->findings->rank;
	stalls->is_pooled = is_pooled(profile, &by_lock->filter);
	stalls->is_known = stalls->matter || could_see(&stalls->report);

	stalls->nr_shown = stalls->is_listed ? table->nr : 0;
	while (!chosen && stalls->nr_shown > 1 &&
	       is_minor(stalls, &table->lines[stalls->nr_shown - 1]))
		stalls->nr_shown--;
}

void stalls_free(struct stalls *stalls)
{
	findings_free(stalls->findings);
	report_free(&stalls->report);
}
