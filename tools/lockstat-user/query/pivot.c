// SPDX-License-Identifier: GPL-2.0
/* Groups a profile's entries into the sorted lines that a query asks for. */
#include <stdint.h>
#include <sys/param.h>

#include "query/subject.h"
#include "util/array.h"

/* A line in the making, with the row of its latest wait to name it by. */
struct group {
	struct subject subject;
	struct lockcon_counts counts;
	const struct lockcon_row *latest;
};

/* The least that a recording must tell apart for @query. */
__u32 query_keys(const struct query *query)
{
	static const __u32 needs[] = {
		[BY_LOCK] = LOCKCON_KEY_LOCK,
		[BY_CALLER] = LOCKCON_KEY_CALLER,
		[BY_TASK] = LOCKCON_KEY_TASK,
	};
	__u32 keys = filter_keys(&query->filter) | (query->max_stack ? LOCKCON_KEY_STACK : 0);

	for_each_dimension(dimension, query->dimensions)
		keys |= needs[dimension];
	/* A lock may have to be named by who waited for it. */
	return keys & (LOCKCON_KEY_LOCK | LOCKCON_KEY_STACK) ? keys | LOCKCON_KEY_CALLER : keys;
}

static int by_subject(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return compare_subjects(&a->subject, &b->subject);
}

/* Largest first. The subject breaks ties, so that a profile has one report. */
static int by_column(const void *left, const void *right, void *sort)
{
	const struct group *a = left, *b = right;
	const struct column *column = sort;

	return compare(column->value(&b->counts), column->value(&a->counts)) ?:
	       by_subject(a, b);
}

/* Leaves one group for each subject, and returns how many that is. */
static size_t merge_groups(struct group *groups, size_t nr)
{
	size_t kept = 0;

	qsort(groups, nr, sizeof(*groups), by_subject);
	for (size_t i = 0; i < nr; i++) {
		struct group *group;

		if (!kept || by_subject(&groups[kept - 1], &groups[i])) {
			groups[kept++] = groups[i];
			continue;
		}
		group = &groups[kept - 1];
		if (groups[i].counts.last > group->counts.last)
			group->latest = groups[i].latest;
		counts_add(&group->counts, &groups[i].counts);
	}
	return kept;
}

/* Makes a table of the rows whose flags, apart from overflow, are @flags. */
static struct table table_of(const struct profile *profile, const struct query *query, __u64 flags)
{
	struct group *groups = zalloc((HASH_COUNT(profile->entries) + 1) * sizeof(*groups));
	const struct catalog *catalog = &profile->catalog;
	struct table table;
	size_t nr = 0;

	for_each_in_hash(entry, profile->entries) {
		const struct lockcon_row *row = &entry->row;

		if ((row->flags & ~LOCKCON_ROW_OVERFLOW) == flags &&
		    filter_passes(&query->filter, catalog, row))
			groups[nr++] = (struct group){ subject_of(row, query, catalog),
						       row->counts, row };
	}
	nr = merge_groups(groups, nr);
	qsort_r(groups, nr, sizeof(*groups), by_column, (void *)query->sort);

	table.nr = MIN(nr, query->max_lines);
	table.lines = zalloc((table.nr + 1) * sizeof(*table.lines));
	for (size_t i = 0; i < table.nr; i++) {
		table.lines[i].counts = groups[i].counts;
		label_line(&table.lines[i], &groups[i].subject, groups[i].latest, query, catalog);
	}
	free(groups);
	return table;
}

static void add_up(struct report *report, const struct profile *profile,
		   const struct filter *filter)
{
	for_each_in_hash(entry, profile->entries) {
		const struct lockcon_row *row = &entry->row;

		if (row->flags & LOCKCON_ROW_WAITING ||
		    !filter_passes(filter, &profile->catalog, row))
			continue;
		counts_add(is_grace(row->key.type) ? &report->grace : &report->locks, &row->counts);
		if (row->flags & LOCKCON_ROW_OVERFLOW)
			report->nr_overflowed += row->counts.contended;
	}
}

void pivot(const struct profile *profile, const struct query *query, struct report *report)
{
	struct query longest_first = *query;

	longest_first.sort = &columns[COLUMN_WAIT_MAX];
	longest_first.max_lines = SIZE_MAX;
	longest_first.max_stack = 0;

	*report = (struct report){
		.dimensions = query->dimensions,
		.has_stacks = query->max_stack,
		.finished = table_of(profile, query, 0),
		.waiting = table_of(profile, &longest_first, LOCKCON_ROW_WAITING),
		.unmatched_lock = filter_unmatched_lock(&query->filter, &profile->catalog),
		.nr_foreign = profile->nr_foreign,
		.status = profile->status,
	};
	add_up(report, profile, &query->filter);
}

static void table_free(struct table *table)
{
	for (size_t i = 0; i < table->nr; i++)
		line_free(&table->lines[i]);
	free(table->lines);
}

void report_free(struct report *report)
{
	table_free(&report->finished);
	table_free(&report->waiting);
}
