// SPDX-License-Identifier: GPL-2.0
#include "query/explain.h"
#include "query/subject.h"
#include "util/array.h"

/* What must be recorded to explain the lines of @by_lock. */
struct lockcon_config explain_config(const struct query *by_lock)
{
	struct lockcon_config config = query_config(by_lock);

	config.flags |= LOCKCON_RECORD_STALLS;
	config.holder_keys |= LOCKCON_KEY_CALLER | LOCKCON_KEY_TASK | LOCKCON_KEY_CGROUP |
			      LOCKCON_KEY_CALL | (by_lock->by_process ? LOCKCON_KEY_PROCESS : 0);
	config.keys |= config.holder_keys;
	/* Unless the user asks about every wait, the samples say who waited. */
	if (config.flags == LOCKCON_RECORD_STALLS && !by_lock->lengths &&
	    !by_lock->filter.functions && !filter_has_path(&by_lock->filter))
		config.flags |= LOCKCON_RECORD_BY_LOCK;
	return config;
}

/* @of_lock has the rows of one line of the report of @by_lock. */
static void explain(const struct profile *profile, const struct query *by_lock,
		    const UT_array *of_lock, size_t max_lines, struct explanation *explanation)
{
	const unsigned int who = DIMENSION(CALLER) | DIMENSION(TASK);
	struct query *queries = explanation->queries;
	UT_array *rows;

	for (enum aspect aspect = 0; aspect < NR_ASPECTS; aspect++) {
		queries[aspect] = (struct query){
			.merge_locks = by_lock->merge_locks,
			.merge_tasks = aspect != ASPECT_WORST && !by_lock->by_process,
			.by_process = aspect != ASPECT_WORST && by_lock->by_process,
			.full_names = by_lock->full_names,
			.objects = true,
			.calls = true,
			.in_flight = by_lock->in_flight,
			.past_wrappers = by_lock->past_wrappers,
			.filter = by_lock->filter,
			.sort = &columns[COLUMN_WAIT_TOTAL],
			.max_lines = aspect == ASPECT_WORST ? 1 : max_lines,
		};
	}
	queries[ASPECT_WAITERS].dimensions = who;
	queries[ASPECT_HOLDERS].rows = ROW_BLAME;
	queries[ASPECT_HOLDERS].dimensions = who << HOLDER_SHIFT;
	queries[ASPECT_WORST].rows = ROW_WORST;
	queries[ASPECT_WORST].dimensions = ALL_DIMENSIONS;

	for (enum aspect aspect = 0; aspect < NR_ASPECTS; aspect++)
		pivot_rows(profile, of_lock, &queries[aspect], &explanation->reports[aspect]);

	rows = array_of(sizeof(struct row *));
	for_each_in_array(const struct row *, row, of_lock) {
		if ((*row)->sort == ROW_CHAIN &&
		    row_passes(*row, &queries[ASPECT_WAITERS], &profile->catalog))
			utarray_push_back(rows, row);
	}
	causes_of(&profile->catalog, rows, false, &explanation->causes);
	explanation->remedy = remedy_for_rows(&profile->catalog, rows);
	utarray_free(rows);
}

static void explanation_free(struct explanation *explanation)
{
	for (enum aspect aspect = 0; aspect < NR_ASPECTS; aspect++)
		report_free(&explanation->reports[aspect]);
	cause_free(&explanation->causes);
}

/* The rows of one line. */
struct part {
	struct subject lock;
	size_t line;
	UT_array *rows;
};

static int by_address(const void *left, const void *right)
{
	const struct subject *a = left, *b = right;

	return compare(a->kind, b->kind) ?: compare(a->lock, b->lock);
}

static int by_address_and_name(const void *left, const void *right)
{
	const struct subject *a = left, *b = right;

	return by_address(a, b) ?: compare(a->flags, b->flags) ?:
	       strcmp(a->lock_name, b->lock_name);
}

/* Looking a lock's name up is slow, so a row's address is tried first. */
static void divide(const struct profile *profile, const struct query *by_lock, struct part *parts,
		   size_t nr)
{
	qsort(parts, nr, sizeof(*parts), by_address_and_name);
	for_each_in_hash(entry, profile->entries) {
		const struct row *row = &entry->row;
		struct subject lock = { .kind = kind_of(row->key.type), .lock = row->key.lock };
		struct part *part;

		if (!by_lock->merge_locks && !bsearch(&lock, parts, nr, sizeof(*parts), by_address))
			continue;
		lock = lock_subject_of(row, by_lock, &profile->catalog);
		part = bsearch(&lock, parts, nr, sizeof(*parts), by_address_and_name);
		if (part)
			utarray_push_back(part->rows, &row);
	}
}

/*
 * Returns an explanation for each of @nr @lines, which are from the report of @by_lock. Each has
 * @max_lines waiters and holders at most.
 */
struct explanation *explain_lines(const struct profile *profile, const struct query *by_lock,
				  const struct line *lines, size_t nr, size_t max_lines)
{
	struct explanation *all = zalloc((nr + 1) * sizeof(*all));
	struct part *parts = zalloc((nr + 1) * sizeof(*parts));

	for (size_t i = 0; i < nr; i++) {
		__u16 flags = lines[i].flags & ROW_OVERFLOW;

		parts[i] = (struct part){
			{ flags, 0, lines[i].kind, lines[i].lock,
			  flags ? "" : lines[i].labels[BY_LOCK].name },
			i, array_of(sizeof(struct row *)),
		};
	}
	if (nr)
		divide(profile, by_lock, parts, nr);
	for (size_t i = 0; i < nr; i++) {
		explain(profile, by_lock, parts[i].rows, max_lines, &all[parts[i].line]);
		utarray_free(parts[i].rows);
	}
	free(parts);
	return all;
}

void explanations_free(struct explanation *explanations, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		explanation_free(&explanations[i]);
	free(explanations);
}
