// SPDX-License-Identifier: GPL-2.0
/* Groups a profile's rows into the sorted lines that a query asks for. */
#include <limits.h>
#include <stdint.h>
#include <sys/param.h>

#include "query/hangs.h"
#include "query/lengths.h"
#include "query/subject.h"
#include "util/array.h"

struct member {
	struct subject subject;
	const struct row *row;
};

/* Consecutive members with the same subject, which become one line. */
struct group {
	const struct member *first;
	size_t nr;
	__u64 rank;
};

static int by_subject(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_subjects(&a->subject, &b->subject);
}

static int by_subject_and_length(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return by_subject(a, b) ?: compare(a->row->key.length, b->row->key.length);
}

/* Largest first. Ties are broken by subject, so that the order is deterministic. */
static int by_rank(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return compare(b->rank, a->rank) ?: (a->first > b->first) - (a->first < b->first);
}

/* Sums the waits of @group for each class of length, and returns how many classes there are. */
static size_t classes_of(const struct group *group, struct lockcon_counts *classes)
{
	size_t nr = 0;
	int last = -1;

	for (size_t i = 0; i < group->nr; i++) {
		const struct row *row = group->first[i].row;

		if (row->sort != ROW_WAITS || !row->counts.contended)
			continue;
		if (row->key.length != last)
			classes[nr++] = NO_COUNTS;
		last = row->key.length;
		counts_add(&classes[nr - 1], &row->counts);
	}
	return nr;
}

static void add_lengths(const struct group *group, struct figures *figures, __u64 **histogram)
{
	struct lockcon_counts classes[UCHAR_MAX + 1];
	size_t nr = classes_of(group, classes);

	figures->p50 = percentile(classes, nr, 50);
	figures->p90 = percentile(classes, nr, 90);
	figures->p99 = percentile(classes, nr, 99);
	if (histogram)
		*histogram = histogram_of(classes, nr);
}

/* Sets *@histogram too, unless that is NULL. */
static struct figures figures_of(const struct group *group, bool lengths, __u64 **histogram)
{
	struct figures figures = { .waits = NO_COUNTS, .holds = NO_COUNTS };

	for (size_t i = 0; i < group->nr; i++) {
		const struct row *row = group->first[i].row;

		counts_add(row->sort == ROW_HOLDS ? &figures.holds : &figures.waits, &row->counts);
		states_add(figures.states, row->states);
		figures.began = row->began;
		figures.in_flight += row->sort == ROW_WAITING ? row->counts.contended : 0;
	}
	if (lengths)
		add_lengths(group, &figures, histogram);
	return figures;
}

static const struct row *latest_of(const struct group *group)
{
	const struct row *latest = group->first->row;

	for (size_t i = 1; i < group->nr; i++) {
		if (group->first[i].row->counts.last > latest->counts.last)
			latest = group->first[i].row;
	}
	return latest;
}

static struct line_details details_of_group(const struct group *group, const struct query *query,
					    const struct catalog *catalog)
{
	const struct row **rows = zalloc(group->nr * sizeof(*rows));
	struct line_details details;

	for (size_t i = 0; i < group->nr; i++)
		rows[i] = group->first[i].row;
	details = details_of(rows, group->nr, query, catalog);
	free(rows);
	return details;
}

bool row_passes(const struct row *row, const struct query *query, const struct catalog *catalog)
{
	if (query->until &&
	    (row->sort == ROW_WAITING || row->began < query->from || row->began >= query->until))
		return false;
	return filter_passes(&query->filter, catalog, row);
}

static bool answers(const struct row *row, const struct query *query, const struct catalog *catalog)
{
	return (row->sort == query->rows || (row->sort == ROW_WAITS && query->rows == ROW_HOLDS) ||
		(row->sort == ROW_WAITING && query->rows == ROW_WAITS && query->in_flight)) &&
	       row_passes(row, query, catalog);
}

/* Fills @groups from the sorted @members, and returns the number of groups. */
static size_t make_groups(struct group *groups, const struct member *members, size_t nr_members,
			  const struct column *sort)
{
	size_t nr = 0;

	for (size_t i = 0; i < nr_members; i++) {
		if (!i || by_subject(&members[i - 1], &members[i]))
			groups[nr++].first = &members[i];
		groups[nr - 1].nr++;
	}
	for (size_t i = 0; i < nr; i++) {
		struct figures figures = figures_of(&groups[i], is_percentile(sort), NULL);

		groups[i].rank = column_value(sort, &figures);
	}
	return nr;
}

/* Whether the acquisitions and holds of @line's type of lock cannot have been measured. */
static bool lacks_holds(const struct line *line, const struct profile *profile,
			const struct query *query)
{
	const struct figures *figures = &line->figures;

	if (profile->status.unavailable & BIT(LOCKCON_SOURCE_HOLDS))
		return true;
	/* A wait that gets its lock is an acquisition, and begins a hold. */
	return query->dimensions & (DIMENSION(LOCK) | DIMENSION(CALLER)) && !line->flags &&
	       line->class == CLASS_LOCK && figures->waits.contended > figures->waits.failed &&
	       !column_value(&columns[COLUMN_ACQUIRED], figures);
}

static struct table table_of(const struct profile *profile, const UT_array *rows,
			     const struct query *query)
{
	struct member *members = must(reallocarray(NULL, utarray_len(rows) + 1, sizeof(*members)));
	const struct catalog *catalog = &profile->catalog;
	struct table table = { .dimensions = query->dimensions };
	struct group *groups;
	size_t nr = 0;

	for_each_in_array(const struct row *, row, rows) {
		if (answers(*row, query, catalog))
			members[nr++] = (struct member){ subject_of(*row, query, catalog), *row };
	}
	qsort(members, nr, sizeof(*members), by_subject_and_length);
	groups = zalloc((nr + 1) * sizeof(*groups));
	nr = make_groups(groups, members, nr, query->sort);
	qsort(groups, nr, sizeof(*groups), by_rank);

	table.nr = MIN(nr, query->max_lines);
	table.lines = zalloc((table.nr + 1) * sizeof(*table.lines));
	for (size_t i = 0; i < table.nr; i++) {
		struct line *line = &table.lines[i];

		line->figures = figures_of(&groups[i], query->lengths,
					   query->histograms ? &line->histogram : NULL);
		label_line(&table, line, &groups[i].first->subject, latest_of(&groups[i]), query,
			   catalog);
		line->details = details_of_group(&groups[i], query, catalog);
		line->lacks_holds = lacks_holds(line, profile, query);
	}
	free(groups);
	free(members);
	return table;
}

static void count_untimed(struct report *report, const struct row *row,
			  const struct catalog *catalog)
{
	struct filter by_waiter = report->query->filter;

	by_waiter.types = 0;
	by_waiter.locks = NULL;
	if (filter_passes(&report->query->filter, catalog, row))
		report->nr_untimed += row->counts.contended;
	else if (filter_passes(&by_waiter, catalog, row))
		report->nr_untimed_left_out += row->counts.contended;
}

static void add_up(struct report *report, const struct profile *profile, const UT_array *rows)
{
	for_each_in_array(const struct row *, each, rows) {
		const struct row *row = *each;

		if (row->flags & ROW_UNTIMED)
			count_untimed(report, row, &profile->catalog);
		if (is_blocked(row->key.type) &&
		    (row->sort == ROW_WAITS || row->sort == ROW_WAITING) &&
		    !filter_is_set(&report->query->filter) && !report->query->filter.blocked)
			report->blocked_left_out += row->counts.wait_total;
		if (!row_passes(row, report->query, &profile->catalog))
			continue;
		if (row->sort == ROW_WAITS)
			counts_add(&report->sums[class_of(row->key.type)], &row->counts);
		if (row->sort == ROW_WAITING)
			counts_add(&report->in_flight, &row->counts);
		if (row->sort == ROW_BLAME && !is_blocked(row->key.type))
			states_add(report->states, row->states);
		if (row->flags & ROW_OVERFLOW && (row->sort == ROW_WAITS || row->sort == ROW_HOLDS))
			report->nr_overflowed += row->counts.contended;
	}
}

/* The main table and the sums, of some of @profile's @rows. @query must outlive @report. */
void pivot_rows(const struct profile *profile, const UT_array *rows, const struct query *query,
		struct report *report)
{
	*report = (struct report){
		.query = query,
		.main = table_of(profile, rows, query),
		.about = profile->about,
		.status = profile->status,
		/* The budget is that of all the tasks that were recorded. */
		.budget = query->filter.pids ? (struct budget){} : profile->budget,
		.window = profile->window,
	};
	add_up(report, profile, rows);
}

/* The whole report. @query must outlive @report. */
void pivot(const struct profile *profile, const struct query *query, struct report *report)
{
	UT_array *rows = profile_rows(profile);
	const struct query in_flight = {
		.rows = ROW_WAITING,
		.dimensions = query->dimensions & (DIMENSION(LOCK) | WAITER_DIMENSIONS),
		.merge_locks = query->merge_locks,
		.merge_tasks = query->merge_tasks,
		.by_process = query->by_process,
		.full_names = query->full_names,
		.objects = query->objects,
		.filter = query->filter,
		.until = query->until,
		.sort = &columns[COLUMN_WAIT_MAX],
		.max_lines = SIZE_MAX,
	};

	pivot_rows(profile, rows, query, report);
	report->waiting = table_of(profile, rows, &in_flight);
	report->nr_in_flight = profile_nr_in_flight(profile);
	report->hangs = query->rows == ROW_NOW ? hangs_of(profile, query) : NULL;
	if (profile->status.unavailable & BIT(LOCKCON_SOURCE_RCU))
		report->unmeasured = LOCKCON_GRACE_TYPES;
	report->nr_unanswered_paths = objects_nr_unanswered(&profile->catalog.objects);
	if (filter_is_set(&query->filter) && !query->until) {
		/* The trees of the present waits have the blocked ones too. */
		const struct filter filter = query->rows == ROW_NOW ? with_blocked(query->filter) :
								      query->filter;

		report->unmatched = unmatched_find(profile, &filter);
		report->filtered_out = !filter_matches_any(profile, &filter);
	}

	if (query->max_stack[HOLDER] && !query->max_stack[WAITER]) {
		struct query without_stacks = *query;

		without_stacks.max_stack[HOLDER] = 0;
		without_stacks.by_user_stack[HOLDER] = false;
		report->overview = table_of(profile, rows, &without_stacks);
	}
	utarray_free(rows);
	if (query->until) {
		report->about.began = query->from;
		report->status.duration = query->until - query->from;
		report->about.gap_time = 0;
		report->about.holders_scaled = 0;
		report->about.coarse_time = 0;
		memset(report->status.losses, 0, sizeof(report->status.losses));
	}
}

/* Whether some of @report's figures come from samples. */
bool uses_samples(const struct report *report)
{
	const struct query *query = report->query;

	return report->about.has_samples &&
	       (query->rows == ROW_BLAME || query->rows == ROW_WORST ||
		wants_blocked(&query->filter) || report->window.source);
}

/* False if the figure was not measured, and would read as a false 0. */
bool line_has_figure(const struct line *line, const struct column *column)
{
	if (line->lacks_holds && column->sorts == BIT(ROW_HOLDS))
		return false;
	return !(line->flags & ROW_UNTIMED);
}

/* Returns @line's fraction of the time of all the finished waits of its class. */
double share_of(const struct report *report, const struct line *line)
{
	__u64 total = report->sums[line->class].wait_total;

	return total ? (double)line->figures.waits.wait_total / total : 0;
}

double average_waiting(const struct report *report, const struct line *line)
{
	__u64 duration = report->status.duration;

	return duration ? (double)line->figures.waits.wait_total / duration : 0;
}

void report_free(struct report *report)
{
	table_free(&report->main);
	table_free(&report->overview);
	table_free(&report->waiting);
	hangs_free(report->hangs);
	unmatched_free(report->unmatched);
}
