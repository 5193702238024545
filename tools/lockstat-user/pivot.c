// SPDX-License-Identifier: GPL-2.0
/* Groups a profile's entries into the sorted, named lines of one view. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "pivot.h"

/* A line in the making, with the key of its latest wait to name it by. */
struct group {
	struct subject subject;
	struct lockcon_counts counts;
	const struct lockcon_key *latest;
};

/* The least that a recording must tell apart for @view. */
__u32 view_keys(enum view view)
{
	static const __u32 keys[] = {
		[VIEW_CALLER] = LOCKCON_KEY_CALLER,
		[VIEW_LOCK] = LOCKCON_KEY_LOCK,
		[VIEW_TASK] = LOCKCON_KEY_TASK,
	};

	return keys[view];
}

static struct subject subject_of(const struct lockcon_row *row, enum view view)
{
	struct subject subject = { .overflow = row->flags & LOCKCON_ROW_OVERFLOW };
	const struct lockcon_key *key = &row->key;

	switch (view) {
	case VIEW_CALLER:
		subject.address = key->caller;
		subject.type = type_name(key->type);
		break;
	case VIEW_LOCK:
		subject.address = key->lock;
		subject.type = kind_name(key->type);
		break;
	case VIEW_TASK:
		subject.context = subject.overflow ? LOCKCON_CONTEXT_TASK : key->context;
		subject.pid = key->pid;
		subject.task_start = key->task_start;
		break;
	}
	return subject;
}

static int compare(__u64 a, __u64 b)
{
	return (a > b) - (a < b);
}

static int by_subject(const void *left, const void *right)
{
	const struct subject *a = &((const struct group *)left)->subject;
	const struct subject *b = &((const struct group *)right)->subject;

	return compare(a->overflow, b->overflow) ?:
	       compare(a->context, b->context) ?:
	       compare(a->pid, b->pid) ?:
	       compare(a->task_start, b->task_start) ?:
	       compare(a->address, b->address) ?:
	       strcmp(a->type.text, b->type.text);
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

static int name_caller(char **name, const struct symbols *callers, __u64 address)
{
	const struct symbol *symbol = symbols_find(callers, address);

	if (symbol && *symbol->name)
		return asprintf(name, "%s+%#llx", symbol->name, symbol->offset);
	if (address)
		return asprintf(name, "%#llx", address);
	return asprintf(name, "[unknown]");
}

static int name_lock(char **name, const struct symbols *locks, __u64 address)
{
	const struct symbol *symbol = symbols_find(locks, address);

	if (symbol && symbol->offset)
		return asprintf(name, "%s+%#llx", symbol->name, symbol->offset);
	return asprintf(name, "%s", symbol ? symbol->name : "");
}

static int name_task(char **name, const struct lockcon_key *key)
{
	if (key->context != LOCKCON_CONTEXT_TASK)
		return asprintf(name, "[%s]", context_name(key->context).text);
	return asprintf(name, "%.*s", LOCKCON_COMM_LEN, key->comm);
}

static int name_group(char **name, const struct group *group,
		      const struct profile *profile, enum view view)
{
	if (group->subject.overflow)
		return asprintf(name, "[overflow]");
	if (view == VIEW_CALLER)
		return name_caller(name, &profile->callers, group->subject.address);
	if (view == VIEW_LOCK)
		return name_lock(name, &profile->locks, group->subject.address);
	return name_task(name, group->latest);
}

static int fill_table(struct table *table, const struct profile *profile,
		      const struct query *query, bool waiting)
{
	struct group *groups;
	size_t nr = 0;

	groups = calloc(profile->nr_entries, sizeof(*groups));
	if (!groups)
		return -1;

	for (const struct profile_entry *entry = profile->entries; entry; entry = entry->next) {
		const struct lockcon_row *row = &entry->row;

		if (!!(row->flags & LOCKCON_ROW_WAITING) != waiting)
			continue;
		groups[nr++] = (struct group){
			.subject = subject_of(row, query->view),
			.counts = row->counts,
			.latest = &row->key,
		};
	}
	nr = merge_groups(groups, nr);
	qsort_r(groups, nr, sizeof(*groups), by_column, (void *)query->sort);
	nr = MIN(nr, query->max_lines);

	table->lines = calloc(nr, sizeof(*table->lines));
	for (; table->lines && table->nr < nr; table->nr++) {
		const struct group *group = &groups[table->nr];
		struct line *line = &table->lines[table->nr];

		line->subject = group->subject;
		line->counts = group->counts;
		if (name_group(&line->name, group, profile, query->view) < 0)
			break;
	}
	free(groups);
	return table->nr == nr ? 0 : -1;
}

/* Returns -1 if memory ran out. Free @report either way. */
int pivot(const struct profile *profile, const struct query *query, struct report *report)
{
	const struct query longest_first = {
		.view = query->view,
		.sort = &columns[COLUMN_WAIT_MAX],
		.max_lines = SIZE_MAX,
	};

	*report = (struct report){
		.view = query->view,
		.nr_foreign = profile->nr_foreign,
		.status = profile->status,
	};
	for (const struct profile_entry *entry = profile->entries; entry; entry = entry->next) {
		if (entry->row.flags == LOCKCON_ROW_OVERFLOW)
			report->nr_overflowed += entry->row.counts.contended;
	}
	return fill_table(&report->finished, profile, query, false) ?:
	       fill_table(&report->waiting, profile, &longest_first, true);
}

static void table_free(struct table *table)
{
	for (size_t i = 0; i < table->nr; i++)
		free(table->lines[i].name);
	free(table->lines);
}

void report_free(struct report *report)
{
	table_free(&report->finished);
	table_free(&report->waiting);
}
