// SPDX-License-Identifier: GPL-2.0
/* Separated fields, in the order of perf lock contention -x. */
#include "print/escape.h"
#include "print/print.h"

static void print_name(FILE *out, const char *name, const char *separator)
{
	char *text = escaped(name, separator);

	fputs(text, out);
	free(text);
}

static void print_header(FILE *out, const struct report *report, const struct layout *layout)
{
	const char *separator = layout->separator;

	fprintf(out, "# output: %s", layout->columns.at[0]->heading);
	for (size_t i = 1; i < layout->columns.nr; i++)
		fprintf(out, "%s %s", separator, layout->columns.at[i]->heading);

	for_each_dimension(dimension, report->dimensions) {
		fprintf(out, "%s %s", separator, headings[dimension].lead);
		fprintf(out, "%s %s", separator, headings[dimension].name);
		if (dimension == BY_LOCK)
			fprintf(out, "%s type", separator);
	}
	if (report->has_stacks)
		fprintf(out, "%s stacktrace", separator);
	fputc('\n', out);
}

static void print_line(FILE *out, const struct line *line, const struct report *report,
		       const struct layout *layout)
{
	const char *separator = layout->separator;

	fprintf(out, "%llu", layout->columns.at[0]->value(&line->counts));
	for (size_t i = 1; i < layout->columns.nr; i++)
		fprintf(out, "%s %llu", separator, layout->columns.at[i]->value(&line->counts));

	for_each_dimension(dimension, report->dimensions) {
		const struct label *label = &line->labels[dimension];

		fprintf(out, "%s %s%s ", separator, label->lead.text, separator);
		print_name(out, label->name, separator);
		if (dimension == BY_LOCK)
			fprintf(out, "%s %s", separator, label->kind.text);
	}

	if (report->has_stacks)
		fprintf(out, "%s ", separator);
	for (char **frame = line->frames; *frame; frame++) {
		if (frame != line->frames)
			fputc(':', out);
		print_name(out, *frame, separator);
	}
	fputc('\n', out);
}

void print_csv(FILE *out, const struct report *report, const struct layout *layout)
{
	if (!layout->quiet)
		print_header(out, report, layout);
	for (size_t i = 0; i < report->finished.nr; i++)
		print_line(out, &report->finished.lines[i], report, layout);
}
