// SPDX-License-Identifier: GPL-2.0
/* Turns the verb and the options into a query and a layout. */
#include <stdint.h>

#include "cli/view.h"
#include "util/array.h"

#define DEFAULT_MAX_STACK	8
#define DEFAULT_EXPLAINED	3

/* A hold column in -F or -k implies --hold, so that perf's "-k acquired" works. */
static bool wants_holds(const struct options *options)
{
	const struct column_list *list = &options->layout.columns;
	const struct column *sort = options->query.sort;
	bool named = sort && sort->sorts == BIT(ROW_HOLDS);

	for (size_t i = 0; i < list->nr; i++)
		named |= list->at[i]->sorts == BIT(ROW_HOLDS);
	return named && (options->verb == VERB_CONTENTION || options->verb == VERB_REPORT);
}

static enum row_sort rows_of(enum verb verb, __u64 given)
{
	return verb == VERB_WAITING ? ROW_NOW :
	       given & GIVEN(WORST) ? ROW_WORST :
	       given & GIVEN(HOLD) ? ROW_HOLDS :
	       given & (GIVEN(OWNER) | GIVEN(PAIRS)) ? ROW_BLAME : ROW_WAITS;
}

static unsigned int dimensions_for(__u64 given)
{
	unsigned int lock = given & (GIVEN(BY_LOCK) | GIVEN(COMBINE)) ? DIMENSION(LOCK) : 0;
	unsigned int who = (given & GIVEN(BY_TASK) ? DIMENSION(TASK) : 0) |
			   (given & GIVEN(BY_CGROUP) ? DIMENSION(CGROUP) : 0);

	if (given & GIVEN(PAIRS)) {
		who = who == DIMENSION(CGROUP) ? who : DIMENSION(TASK) | DIMENSION(CGROUP);
		return lock | who | who << HOLDER_SHIFT;
	}
	if (given & GIVEN(OWNER))
		return lock | (who ?: DIMENSION(CALLER)) << HOLDER_SHIFT;
	return (lock | who) ?: DIMENSION(CALLER);
}

/* Returns the options that @verb and the @given options imply. */
static __u64 implied_by(enum verb verb, __u64 given)
{
	if (verb == VERB_EXPLAIN || verb == VERB_TOP)
		return GIVEN(BY_LOCK);
	if (given & (GIVEN(BY_PROCESS) | GIVEN(BY_NAME)))
		return GIVEN(BY_TASK);
	if (verb == VERB_STATS && !(given & GIVEN(BY_TASK)))
		return GIVEN(COMBINE);
	return given & GIVEN(WORST) ? GIVEN(STACKS) : 0;
}

static void add_columns(struct column_list *list, const enum column_id *id)
{
	while (*id != NR_COLUMNS)
		column_list_add(list, &columns[*id++]);
}

#define ADD_COLUMNS(list, ...) add_columns(list, (enum column_id[]){ __VA_ARGS__, NR_COLUMNS })

static void default_columns(struct options *options, enum row_sort rows)
{
	struct column_list *list = &options->layout.columns;

	if (options->layout.format->all_columns)
		column_list_add_all(list, rows, options->verb != VERB_STATS);
	else if (rows == ROW_DIFF)
		column_list_add_all(list, rows, false);
	else if (is_single(rows))
		ADD_COLUMNS(list, COLUMN_BEGAN, COLUMN_WAIT_TOTAL);
	else if (rows == ROW_HOLDS)
		ADD_COLUMNS(list, COLUMN_ACQUIRED, COLUMN_HOLD_TOTAL, COLUMN_HOLD_MAX,
			    COLUMN_AVG_HOLD, COLUMN_CONTENDED, COLUMN_WAIT_TOTAL);
	else if (options->query.histograms)
		ADD_COLUMNS(list, COLUMN_CONTENDED, COLUMN_WAIT_TOTAL, COLUMN_P50, COLUMN_P90,
			    COLUMN_P99, COLUMN_WAIT_MAX);
	else
		ADD_COLUMNS(list, COLUMN_CONTENDED, COLUMN_WAIT_TOTAL, COLUMN_WAIT_MAX,
			    COLUMN_AVG_WAIT);
}

static const char *home_of(const struct column *column)
{
	return is_percentile(column) ? "waiters in a run or a capture" :
	       column->sorts & BIT(ROW_WAITS) ? "every verb but diff" :
	       column->sorts & BIT(ROW_HOLDS) ? "--hold" :
	       column->sorts & BIT(ROW_BLAME) ? "-o" :
	       column->sorts & BIT(ROW_DIFF) ? "diff" : "--worst";
}

static int check_columns(struct options *options, enum row_sort rows)
{
	const struct column_list *list = &options->layout.columns;

	for (size_t i = 0; i < list->nr; i++) {
		const struct column *column = list->at[i];
		bool has = column->sorts & BIT(rows);

		if (options->verb == VERB_STATS)
			has = column == &columns[COLUMN_ACQUIRED] ||
			      (has && !is_percentile(column));
		if (!has) {
			warnx("this view has no field %s; it comes with %s", column->name,
			      home_of(column));
			return -1;
		}
		options->query.lengths |= is_percentile(column);
	}
	return 0;
}

static int choose_columns(struct options *options)
{
	struct query *query = &options->query;
	enum row_sort rows = options->verb == VERB_DIFF ? ROW_DIFF : query->rows;

	query->sort = query->sort ?: &columns[rows == ROW_DIFF ? COLUMN_CHANGE :
					      rows == ROW_HOLDS ? COLUMN_HOLD_TOTAL :
								  COLUMN_WAIT_TOTAL];
	options->layout.chosen = options->layout.columns.nr;
	if (!options->layout.chosen)
		default_columns(options, rows);
	column_list_add(&options->layout.columns, query->sort);
	return check_columns(options, rows);
}

static int choose_length(struct options *options)
{
	struct query *query = &options->query;

	query->max_lines = query->max_lines ?:
			   query->rows == ROW_WORST ? DEFAULT_WORST :
			   options->verb == VERB_EXPLAIN ? DEFAULT_EXPLAINED :
			   options->layout.format->default_lines ?: SIZE_MAX;
	if (query->rows != ROW_WORST || query->max_lines <= LOCKCON_MAX_WORST)
		return 0;
	warnx("--worst keeps at most %d waits; give a smaller -E", LOCKCON_MAX_WORST);
	return -1;
}

static void choose_details(struct options *options, const struct format *format)
{
	struct query *query = &options->query;
	bool explains = options->verb == VERB_EXPLAIN || options->verb == VERB_TOP;
	bool asked = options->given & (GIVEN(DETAILS) | GIVEN(USER_STACKS));

	/* A diff matches names with those of captures that have no full names. */
	if (options->verb == VERB_DIFF)
		return;
	query->full_names = format->full_names;
	query->objects = asked || !format->fixed_fields;
	query->calls = options->verb != VERB_STATS &&
		       (asked || (!format->fixed_fields && (explains || is_single(query->rows))));
	if (!(options->given & GIVEN(USER_STACKS)) || explains)
		return;
	query->by_user_stack[WAITER] = query->rows != ROW_BLAME || options->given & GIVEN(PAIRS);
	query->by_user_stack[HOLDER] = query->rows != ROW_WAITS;
}

/*
 * Completes the query and the layout, in which whatever the user has not chosen
 * is zero. Says what is wrong and returns -1 if the options do not go together.
 */
int view_apply(struct options *options)
{
	__u64 given = options->given | (wants_holds(options) ? GIVEN(HOLD) : 0);
	struct query *query = &options->query;
	const struct format *format;
	unsigned int max_stack;

	/* A capture that is named without -i has the same conflicts. */
	if (check_rules(options->verb, given | (options->input ? GIVEN(INPUT) : 0)))
		return -1;
	format = format_selected(given);
	/* In explain, -v only asks for the list of waits. */
	if (options->verb == VERB_EXPLAIN)
		given &= ~GIVEN(STACKS);
	given |= implied_by(options->verb, given) | (format->whole_stacks ? GIVEN(STACKS) : 0);
	max_stack = options->max_stack ?:
		    format->whole_stacks ? LOCKCON_MAX_STACK : DEFAULT_MAX_STACK;

	query->rows = rows_of(options->verb, given);
	query->dimensions = is_single(query->rows) ? ALL_DIMENSIONS : dimensions_for(given);
	query->filter.blocked = given & GIVEN(BLOCKED);
	query->merge_locks = given & GIVEN(COMBINE);
	query->merge_tasks = given & GIVEN(BY_NAME);
	query->by_process = given & GIVEN(BY_PROCESS);
	query->histograms = given & GIVEN(HISTOGRAM);
	query->lengths = query->histograms;
	if (given & GIVEN(STACKS) && (query->rows != ROW_BLAME || given & GIVEN(PAIRS)))
		query->max_stack[WAITER] = max_stack;
	if (given & GIVEN(STACKS) && query->rows != ROW_WAITS)
		query->max_stack[HOLDER] = max_stack;
	choose_details(options, format);

	options->layout.max_stack = max_stack;
	options->layout.quiet = given & GIVEN(QUIET);
	options->layout.intervals = options->interval && options->verb != VERB_TOP;
	options->layout.format = format;
	return choose_length(options) ?: choose_columns(options);
}
