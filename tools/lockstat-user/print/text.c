// SPDX-License-Identifier: GPL-2.0
/* Aligned text. Scripts depend on the widths, which match perf lock contention. */
#include <string.h>
#include <sys/param.h>

#include "print/duration.h"
#include "print/escape.h"
#include "print/print.h"

#define ADDRESS_DIGITS 16

const struct headings headings[NR_DIMENSIONS] = {
	[BY_LOCK]	= { "address",	"symbol" },
	[BY_CALLER]	= { "type",	"caller" },
	[BY_TASK]	= { "pid",	"comm" },
};

/* As text that is safe to show. The caller frees it. */
char *label_text(const struct label *label)
{
	char *name = escaped(label->name, ""), *text;

	if (!*label->kind.text)
		return name;
	text = formatted("%s (%s)", name, label->kind.text);
	free(name);
	return text;
}

/* Every name is padded but the last. */
static void measure(const struct report *report, int *widths)
{
	int *last = widths;

	for_each_dimension(dimension, report->dimensions) {
		last = &widths[dimension];
		*last = strlen(headings[dimension].name);
		for (size_t i = 0; i < report->finished.nr; i++) {
			char *text = label_text(&report->finished.lines[i].labels[dimension]);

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
	for_each_dimension(dimension, dimensions)
		fprintf(out, "  %*s   %-*s", dimension == BY_LOCK ? ADDRESS_DIGITS : 10,
			headings[dimension].lead, widths[dimension], headings[dimension].name);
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
		print_figure(out, list->at[i]->unit, list->at[i]->value(&line->counts));

	for_each_dimension(dimension, dimensions) {
		const struct label *label = &line->labels[dimension];
		char *text = label_text(label);

		if (dimension == BY_LOCK)
			fprintf(out, "  %0*llx", ADDRESS_DIGITS,
				strtoull(label->lead.text, NULL, 16));
		else
			fprintf(out, "  %10s", label->lead.text);
		fprintf(out, "   %-*s", widths[dimension], text);
		free(text);
	}
	fputc('\n', out);

	for (char **frame = line->frames; *frame; frame++)
		fprintf(out, "\t\t\t%s\n", *frame);
}

void print_text(FILE *out, const struct report *report, const struct layout *layout)
{
	int widths[NR_DIMENSIONS] = {};

	measure(report, widths);
	if (!layout->quiet)
		print_header(out, report->dimensions, &layout->columns, widths);
	for (size_t i = 0; i < report->finished.nr; i++)
		print_line(out, &report->finished.lines[i], report->dimensions, &layout->columns,
			   widths);
}
