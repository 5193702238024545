// SPDX-License-Identifier: GPL-2.0
#include "query/explain.h"

#define EXPLAINED_PARTIES 5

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

/* @line is from the report of @by_lock, and must outlive @explanation. */
void explain(const struct profile *profile, const struct query *by_lock, const struct line *line,
	     size_t max_lines, struct explanation *explanation)
{
	const unsigned int who = DIMENSION(CALLER) | DIMENSION(TASK);
	struct query *queries = explanation->queries;
	const struct row *row;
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
			.same_lock_as = line,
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
		pivot(profile, &queries[aspect], &explanation->reports[aspect]);

	rows = array_of(sizeof(row));
	for_each_in_hash(entry, profile->entries) {
		row = &entry->row;
		if (row->sort == ROW_CHAIN &&
		    row_passes(row, &queries[ASPECT_WAITERS], &profile->catalog))
			utarray_push_back(rows, &row);
	}
	causes_of(&profile->catalog, rows, false, &explanation->causes);
	explanation->remedy = remedy_for_rows(&profile->catalog, rows);
	utarray_free(rows);
}

void explanation_free(struct explanation *explanation)
{
	for (enum aspect aspect = 0; aspect < NR_ASPECTS; aspect++)
		report_free(&explanation->reports[aspect]);
	cause_free(&explanation->causes);
}

/* Returns an explanation for each line of @by_lock. */
struct explanation *explain_all(const struct profile *profile, const struct report *by_lock)
{
	const struct table *locks = &by_lock->main;
	struct explanation *all = zalloc((locks->nr + 1) * sizeof(*all));

	for (size_t i = 0; i < locks->nr; i++)
		explain(profile, by_lock->query, &locks->lines[i], EXPLAINED_PARTIES, &all[i]);
	return all;
}

void explanations_free(struct explanation *explanations, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		explanation_free(&explanations[i]);
	free(explanations);
}
