// SPDX-License-Identifier: GPL-2.0
/* Aligned text. Scripts depend on the widths, which match perf lock contention. */
#include <string.h>
#include <sys/param.h>

#include "print/duration.h"
#include "print/print.h"
#include "print/words.h"

#define ADDRESS_DIGITS	16
#define BELOW_ROW	"\t\t\t"

/* Every name is padded but the last. */
static void measure(const struct table *table, int *widths)
{
	int *last = widths;

	for_each_dimension(dimension, table->dimensions) {
		last = &widths[dimension];
		*last = strlen(headings[dimension].name);
		for (size_t i = 0; i < table->nr; i++) {
			char *text = label_text(&table->lines[i].labels[dimension]);

			*last = MAX(*last, (int)strlen(text));
			free(text);
		}
	}
	*last = 0;
}

static void print_header(FILE *out, unsigned int dimensions, const struct column_list *list,
			 const int *widths)
{
	for (size_t i = 0; i < list->nr; i++) {
		const struct column *column = list->at[i];

		fprintf(out, column->unit == UNIT_COUNT ? "%10s " : "%12s ", column->heading);
	}
	for_each_dimension(dimension, dimensions) {
		if (headings[dimension].lead)
			fprintf(out, "  %*s ", dimension == BY_LOCK ? ADDRESS_DIGITS : 10,
				headings[dimension].lead);
		fprintf(out, "  %-*s", widths[dimension], headings[dimension].name);
	}
	fputs("\n\n", out);
}

static void print_figure(FILE *out, enum unit unit, __u64 value)
{
	if (unit == UNIT_COUNT) {
		fprintf(out, "%10llu ", value);
	} else {
		struct duration duration = duration_of(value);

		fprintf(out, "%9s %-2s ", duration.number, duration.unit);
	}
}

static void print_line(FILE *out, const struct line *line, unsigned int dimensions,
		       const struct column_list *list, const int *widths)
{
	for (size_t i = 0; i < list->nr; i++)
		print_figure(out, list->at[i]->unit, column_value(list->at[i], &line->figures));

	for_each_dimension(dimension, dimensions) {
		const struct label *label = &line->labels[dimension];
		char *text = label_text(label);

		if (dimension == BY_LOCK)
			fprintf(out, "  %0*llx ", ADDRESS_DIGITS,
				strtoull(label->lead.text, NULL, 16));
		else if (headings[dimension].lead)
			fprintf(out, "  %10s ", label->lead.text);
		fprintf(out, "  %-*s", widths[dimension], text);
		free(text);
	}
	fputc('\n', out);
}

static void print_details(FILE *out, const struct line *line, const struct query *query,
			  bool quiet)
{
	if (!quiet && sum_of(line->figures.states, NR_STATES)) {
		fputs(line->flags & ROW_HAS_HOLDER ? BELOW_ROW "was " : BELOW_ROW "because ", out);
		print_states(out, line->figures.states);
		fputc('\n', out);
	}
	print_frames(out, BELOW_ROW, line->frames[WAITER]);
	if (query->max_stack[WAITER] && *line->frames[HOLDER])
		fputs(BELOW_ROW "--- owner\n", out);
	print_frames(out, BELOW_ROW, line->frames[HOLDER]);
}

void print_text(FILE *out, const struct report *report, const struct layout *layout)
{
	const struct table *table = &report->main;
	int widths[NR_DIMENSIONS] = {};

	measure(table, widths);
	if (!layout->quiet)
		print_header(out, table->dimensions, &layout->columns, widths);
	for (size_t i = 0; i < table->nr; i++) {
		print_line(out, &table->lines[i], table->dimensions, &layout->columns, widths);
		print_details(out, &table->lines[i], report->query, layout->quiet);
	}
}
