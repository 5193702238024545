// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "query/diff.h"
#include "verbs/show.h"
#include "verbs/verbs.h"

static void print_diff(FILE *out, const struct report *reports, const struct table *table,
		       const struct layout *layout)
{
	FILE *aside = for_scripts(layout) ? stderr : out;

	layout->format->diff(out, reports, table, layout);
	fflush(out);

	for (enum side side = 0; side < NR_SIDES; side++) {
		if (aside == out) {
			fputs(side == BEFORE ? "\nA: " : "B: ", out);
			print_about(out, &reports[side]);
		}
		print_footer(aside, &reports[side], layout->quiet);
	}
}

int verb_diff(struct options *options)
{
	struct profile profiles[NR_SIDES] = {};
	struct query query = options->query;
	struct report reports[NR_SIDES];
	int status = STATUS_FAILED;
	struct output output;
	struct table table;

	query.merge_locks = true;
	query.merge_tasks = true;
	query.sort = &columns[COLUMN_WAIT_TOTAL];
	query.max_lines = SIZE_MAX;

	if (!load_capture(options->operands[BEFORE], options, &profiles[BEFORE]) &&
	    !load_capture(options->operands[AFTER], options, &profiles[AFTER]) &&
	    !open_report(&output, options)) {
		for (enum side side = 0; side < NR_SIDES; side++)
			pivot(&profiles[side], &query, &reports[side]);
		table = diff(reports, options->query.max_lines);
		print_diff(output.file, reports, &table, &options->layout);
		status = output_commit(&output) ? STATUS_FAILED : 0;

		table_free(&table);
		for (enum side side = 0; side < NR_SIDES; side++)
			report_free(&reports[side]);
	}
	for (enum side side = 0; side < NR_SIDES; side++)
		profile_free(&profiles[side]);
	return status;
}
