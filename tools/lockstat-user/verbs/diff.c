// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <string.h>

#include "query/diff.h"
#include "verbs/load.h"
#include "verbs/show.h"
#include "verbs/verbs.h"

/* Standard error has no heading for each capture, so every line there begins with @title. */
static void print_footer_aside(const char *title, const struct report *report, bool quiet)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	print_footer(out, report, quiet);
	fclose(out);
	for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
		fprintf(stderr, "%s%s\n", title, line);
	free(text);
}

static void print_diff(FILE *out, const struct report *reports, const struct table *table,
		       const struct layout *layout)
{
	layout->format->diff(out, reports, table, layout);
	fflush(out);

	for (enum side side = 0; side < NR_SIDES; side++) {
		const char *title = side == BEFORE ? "A: " : "B: ";

		if (for_scripts(layout)) {
			print_footer_aside(title, &reports[side], layout->quiet);
			continue;
		}
		fprintf(out, side == BEFORE ? "\n%s" : "%s", title);
		print_about(out, &reports[side]);
		print_footer(out, &reports[side], false);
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

	if (!load_sides(options, profiles) && !open_report(&output, options)) {
		const struct query of_all = stalls_query(&query);

		for (enum side side = 0; side < NR_SIDES; side++) {
			pivot(&profiles[side], &query, &reports[side]);
			reports[side].findings = findings_of(&profiles[side], &of_all);
		}
		table = diff(reports, options->query.max_lines);
		print_diff(output.file, reports, &table, &options->layout);
		status = output_commit(&output) ? STATUS_FAILED : 0;

		table_free(&table);
		for (enum side side = 0; side < NR_SIDES; side++) {
			findings_free(reports[side].findings);
			report_free(&reports[side]);
		}
	}
	for (enum side side = 0; side < NR_SIDES; side++)
		profile_free(&profiles[side]);
	return status;
}
