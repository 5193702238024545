// SPDX-License-Identifier: GPL-2.0
/* Aligned text. Scripts depend on the widths, which match perf lock contention. */
#include <string.h>
#include <sys/param.h>

#include "print/details.h"
#include "print/duration.h"
#include "print/print.h"
#include "print/words.h"
#include "query/lengths.h"

#define BELOW_ROW	"\t\t\t"
#define BELOW_WIDTH	24
#define BAR_WIDTH	24

/* The columns to print and their widths. A label's lead is left out if its width is 0. */
struct plan {
	unsigned int dimensions;
	struct column_list columns;
	int leads[NR_DIMENSIONS];
	int names[NR_DIMENSIONS];
};

static int width_of(const struct column *column)
{
	return column->unit == UNIT_COUNT || column->unit == UNIT_THOUSANDTHS ? 10 : 12;
}

static int lead_width(enum dimension dimension, const struct query *query,
		      const struct layout *layout)
{
	if (dimension == BY_LOCK)
		return query->merge_locks || layout->no_addresses ? 0 : 16;
	if (query->merge_tasks && (dimension == BY_TASK || dimension == BY_HOLDER_TASK))
		return 0;
	return headings[dimension].lead ? 10 : 0;
}

/* Names are never truncated. On a narrow screen, default columns are dropped from the right. */
static void drop_columns(struct plan *plan, size_t used, const struct query *query, size_t width)
{
	struct column_list *list = &plan->columns;

	for (size_t i = 0; i < list->nr; i++)
		used += width_of(list->at[i]) + 1;
	while (used > width && list->nr > 2 && list->at[list->nr - 1] != query->sort)
		used -= width_of(list->at[--list->nr]) + 1;
}

static struct plan plan_of(const struct table *table, const struct query *query,
			   const struct layout *layout)
{
	struct plan plan = { table->dimensions, layout->columns };
	int *last = plan.names;
	size_t used = 0;

	for_each_dimension(dimension, table->dimensions) {
		last = &plan.names[dimension];
		*last = strlen(headings[dimension].name);
		for (size_t i = 0; i < table->nr; i++) {
			char *text = label_text(&table->lines[i].labels[dimension], dimension);

			*last = MAX(*last, (int)strlen(text));
			free(text);
		}
		plan.leads[dimension] = lead_width(dimension, query, layout);
		used += (plan.leads[dimension] ? plan.leads[dimension] + 3 : 0) + *last + 2;
	}
	/* Every name is padded but the last. */
	*last = 0;
	if (layout->width && !layout->chosen)
		drop_columns(&plan, used, query, layout->width);
	return plan;
}

static void print_header(FILE *out, const struct plan *plan, const struct layout *layout)
{
	fputs(bold(layout), out);
	for (size_t i = 0; i < plan->columns.nr; i++)
		fprintf(out, "%*s ", width_of(plan->columns.at[i]), plan->columns.at[i]->heading);
	for_each_dimension(dimension, plan->dimensions) {
		if (plan->leads[dimension])
			fprintf(out, "  %*s ", plan->leads[dimension], headings[dimension].lead);
		fprintf(out, "  %-*s", plan->names[dimension], headings[dimension].name);
	}
	fprintf(out, "%s\n\n", plain(layout));
}

/* Scripts read the rows of -q, and so those have perf's "m" for minutes. */
static void print_figure(FILE *out, enum unit unit, __u64 value, bool quiet)
{
	bool fell = unit == UNIT_CHANGE && (__s64)value < 0;
	struct duration duration = duration_of(fell ? -value : value);
	const char *name = quiet && !strcmp(duration.unit, "min") ? "m" : duration.unit;
	int room = 11 - (int)(strlen(duration.number) + MAX(strlen(name), 2));

	if (unit == UNIT_COUNT)
		fprintf(out, "%10llu ", value);
	else if (unit == UNIT_THOUSANDTHS)
		fprintf(out, "%10.1f ", value / 1e3);
	else
		fprintf(out, "%*s%s %-2s ", MAX(room, 0),
			unit != UNIT_CHANGE ? "" : fell ? "-" : "+", duration.number, name);
}

static void print_line(FILE *out, const struct line *line, const struct plan *plan, bool quiet)
{
	for (size_t i = 0; i < plan->columns.nr; i++) {
		const struct column *column = plan->columns.at[i];

		if (line_has_figure(line, column))
			print_figure(out, column->unit, column_value(column, &line->figures),
				     quiet);
		else
			fprintf(out, "%*s ", width_of(column), "-");
	}

	for_each_dimension(dimension, plan->dimensions) {
		const struct label *label = &line->labels[dimension];
		char *text = label_text(label, dimension);

		if (plan->leads[dimension] && dimension == BY_LOCK)
			fprintf(out, "  %0*llx ", plan->leads[dimension], line->lock);
		else if (plan->leads[dimension])
			fprintf(out, "  %*s ", plan->leads[dimension],
				label_lead(label, dimension).text);
		fprintf(out, "  %-*s", plan->names[dimension], text);
		free(text);
	}
	print_objects(out, "  ", line);
	fputc('\n', out);
}

static void print_histogram(FILE *out, const __u64 *bins, bool quiet)
{
	unsigned int first = NR_BINS, last = 0;
	__u64 most = 0;

	for (unsigned int i = 0; i < NR_BINS; i++) {
		first = bins[i] ? MIN(first, i) : first;
		last = bins[i] ? i : last;
		most = MAX(most, bins[i]);
	}
	for (unsigned int i = first; i <= last; i++) {
		fputs(BELOW_ROW "from", out);
		print_figure(out, UNIT_NANOSECONDS, i ? 1ULL << i : 0, quiet);
		fprintf(out, "%10llu%s", bins[i], bins[i] ? " #" : "");
		for (__u64 bar = scaled(bins[i], BAR_WIDTH - 1, most); bar; bar--)
			fputc('#', out);
		fputc('\n', out);
	}
}

/* The call of @party, and its user stack if lines are told apart by those. */
static void print_user_side(FILE *out, const struct line *line, enum party party,
			    const struct query *query)
{
	if (line->details.calls[party][0]) {
		fputs(BELOW_ROW, out);
		print_calls(out, party == HOLDER ? "--- owner's " : "--- ", line, party);
		fputc('\n', out);
	}
	if (query->by_user_stack[party])
		print_user_frames(out, BELOW_ROW, line->details.user_stacks[party]);
}

static void print_details(FILE *out, const struct line *line, const struct query *query,
			  const struct layout *layout)
{
	if (!layout->quiet && sum_of(line->figures.states, NR_STATES)) {
		const char *verb = line->flags & ROW_HAS_HOLDER ? "was " : "because ";
		size_t used = BELOW_WIDTH + strlen(verb);

		fprintf(out, BELOW_ROW "%s", verb);
		print_first_states(out, line->figures.states,
				   layout->width ? MAX(layout->width, used) - used : ~0U);
		fputc('\n', out);
	}
	if (line->histogram)
		print_histogram(out, line->histogram, layout->quiet);
	print_frames(out, BELOW_ROW, line->frames[WAITER]);
	print_user_side(out, line, WAITER, query);
	if (query->max_stack[WAITER] && *line->frames[HOLDER])
		fputs(BELOW_ROW "--- owner\n", out);
	print_frames(out, BELOW_ROW, line->frames[HOLDER]);
	print_user_side(out, line, HOLDER, query);
}

void print_text(FILE *out, const struct table *table, const struct query *query,
		const struct layout *layout)
{
	struct plan plan = plan_of(table, query, layout);

	if (!layout->quiet)
		print_header(out, &plan, layout);
	for (size_t i = 0; i < table->nr; i++) {
		print_line(out, &table->lines[i], &plan, layout->quiet);
		print_details(out, &table->lines[i], query, layout);
	}
}

static void print_interval(FILE *out, const struct query *query, const struct layout *layout)
{
	fputs(layout->continued ? "\n# " : "# ", out);
	if (query->until) {
		print_time_of_day(out, query->from);
		fputs(" to ", out);
		print_time_of_day(out, query->until);
	}
	fputs(query->until ? "\n" : "total\n", out);
}

void print_report_text(FILE *out, const struct report *report, const struct layout *layout)
{
	const struct query *query = report->query;

	if (layout->intervals)
		print_interval(out, query, layout);
	if (is_single(query->rows)) {
		print_single_waits(out, report, layout);
		return;
	}
	if (report->overview.nr && !layout->quiet) {
		print_text(out, &report->overview, query, layout);
		fputs("\n=== owner stack trace ===\n\n", out);
	}
	print_text(out, &report->main, query, layout);
}

void print_diff_text(FILE *out, const struct report *sides, const struct table *table,
		     const struct layout *layout)
{
	print_text(out, table, sides->query, layout);
	if (!layout->quiet)
		print_changed_findings(out, sides);
}
