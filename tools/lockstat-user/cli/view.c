// SPDX-License-Identifier: GPL-2.0
/* What the options for rows mean together. */
#include <stdint.h>

#include "cli/view.h"
#include "util/array.h"

static const char *const names[NR_VIEW_FLAGS] = {
	"-l", "-c", "-t", "--lock-cgroup", "-v", "-o", "--pairs", "--worst", "--hold", "waiting",
	"-S", "-k",
};

#define SINGLE_WAITS	"it shows single waits, with all that is known of each"
#define GROUPINGS	(VIEW(COMBINE) | VIEW(PAIRS) | VIEW(HOLD) | VIEW(KEY))

static const struct conflict {
	enum view_flag flag;
	unsigned int with;
	const char *reason;
} conflicts[] = {
	{ VIEW_WAITING, GROUPINGS | VIEW(WORST), SINGLE_WAITS },
	{ VIEW_WORST, GROUPINGS, SINGLE_WAITS },
	{ VIEW_HOLD, VIEW(OWNER) | VIEW(PAIRS), "its rows are the holders already" },
	{ VIEW_HOLD, VIEW(STACKS) | VIEW(STACK_FILTER), "a stack for every lock costs too much" },
};

static int check_conflicts(unsigned int flags)
{
	for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++) {
		const struct conflict *conflict = &conflicts[i];
		unsigned int others = flags & conflict->with;

		if (flags & 1U << conflict->flag && others) {
			const char *other = names[__builtin_ctz(others)];

			warnx("%s and %s conflict, since %s; drop %s", names[conflict->flag], other,
			      conflict->reason, other);
			return -1;
		}
	}
	return 0;
}

static enum row_sort rows_of(unsigned int flags)
{
	return flags & VIEW(WAITING) ? ROW_NOW :
	       flags & VIEW(WORST) ? ROW_WORST :
	       flags & VIEW(HOLD) ? ROW_HOLDS :
	       flags & (VIEW(OWNER) | VIEW(PAIRS)) ? ROW_BLAME : ROW_WAITS;
}

static unsigned int dimensions_for(unsigned int flags)
{
	unsigned int lock = flags & (VIEW(LOCK) | VIEW(COMBINE)) ? DIMENSION(LOCK) : 0;
	unsigned int who = (flags & VIEW(TASK) ? DIMENSION(TASK) : 0) |
			   (flags & VIEW(CGROUP) ? DIMENSION(CGROUP) : 0);

	if (is_single(rows_of(flags)))
		return (1U << NR_DIMENSIONS) - 1;
	if (flags & VIEW(PAIRS)) {
		who = who == DIMENSION(CGROUP) ? who : DIMENSION(TASK) | DIMENSION(CGROUP);
		return lock | who | who << HOLDER_SHIFT;
	}
	if (flags & VIEW(OWNER))
		return lock | (who ?: DIMENSION(CALLER)) << HOLDER_SHIFT;
	return (lock | who) ?: DIMENSION(CALLER);
}

static void default_columns(struct column_list *list, enum row_sort rows)
{
	static const enum column_id waits[] = {
		COLUMN_CONTENDED, COLUMN_WAIT_TOTAL, COLUMN_WAIT_MAX, COLUMN_AVG_WAIT, NR_COLUMNS
	}, holds[] = {
		COLUMN_ACQUIRED, COLUMN_HOLD_TOTAL, COLUMN_HOLD_MAX, COLUMN_AVG_HOLD,
		COLUMN_CONTENDED, COLUMN_WAIT_TOTAL, NR_COLUMNS
	}, single[] = {
		COLUMN_BEGAN, COLUMN_WAIT_TOTAL, NR_COLUMNS
	};
	const enum column_id *id = is_single(rows) ? single : rows == ROW_HOLDS ? holds : waits;

	while (*id != NR_COLUMNS)
		column_list_add(list, &columns[*id++]);
}

static int check_columns(const struct column_list *list, enum row_sort rows)
{
	for (size_t i = 0; i < list->nr; i++) {
		const struct column *column = list->at[i];

		if (column->sorts & 1U << rows)
			continue;
		warnx("this view has no field %s; it comes with %s", column->name,
		      column->sorts & 1U << ROW_HOLDS ? "--hold" :
		      column->sorts & 1U << ROW_BLAME ? "-o" : "--worst");
		return -1;
	}
	return 0;
}

/*
 * Completes @query and @list, in which whatever the user has not chosen is zero.
 * Says what is wrong and returns -1 if the options do not go together.
 */
int view_apply(unsigned int flags, unsigned int max_stack, struct query *query,
	       struct column_list *list)
{
	if (check_conflicts(flags))
		return -1;

	query->rows = rows_of(flags);
	query->dimensions = dimensions_for(flags);
	query->merge_locks = flags & VIEW(COMBINE);
	if (flags & (VIEW(STACKS) | VIEW(WORST))) {
		if (query->rows != ROW_BLAME || flags & VIEW(PAIRS))
			query->max_stack[WAITER] = max_stack;
		if (query->rows != ROW_WAITS)
			query->max_stack[HOLDER] = max_stack;
	}

	if (!query->max_lines)
		query->max_lines = query->rows == ROW_WORST ? DEFAULT_WORST : SIZE_MAX;
	if (query->rows == ROW_WORST && query->max_lines > MAX_WORST) {
		warnx("--worst keeps at most %d waits; give a smaller -E", MAX_WORST);
		return -1;
	}

	if (!query->sort)
		query->sort = &columns[query->rows == ROW_HOLDS ? COLUMN_HOLD_TOTAL :
								  COLUMN_WAIT_TOTAL];
	if (!list->nr)
		default_columns(list, query->rows);
	column_list_add(list, query->sort);
	return check_columns(list, query->rows);
}
