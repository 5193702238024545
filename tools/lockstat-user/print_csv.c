// SPDX-License-Identifier: GPL-2.0
/* Separated fields, in the order of perf lock contention -x. */
#include "escape.h"
#include "print.h"

static void print_header(FILE *out, enum view view, const struct layout *layout)
{
	const char *separator = layout->separator;

	fputs("# output: ", out);
	for (size_t i = 0; i < layout->columns.nr; i++)
		fprintf(out, "%s%s ", layout->columns.at[i]->heading, separator);

	switch (view) {
	case VIEW_CALLER:
		fprintf(out, "type%s caller\n", separator);
		break;
	case VIEW_LOCK:
		fprintf(out, "address%s symbol%s type\n", separator, separator);
		break;
	case VIEW_TASK:
		fprintf(out, "pid%s comm\n", separator);
		break;
	}
}

static void print_line(FILE *out, const struct line *line, enum view view,
		       const struct layout *layout)
{
	const struct subject *subject = &line->subject;
	const char *separator = layout->separator;

	for (size_t i = 0; i < layout->columns.nr; i++)
		fprintf(out, "%llu%s ", layout->columns.at[i]->value(&line->counts), separator);

	switch (view) {
	case VIEW_CALLER:
		fprintf(out, "%s%s ", subject->type.text, separator);
		print_escaped(out, line->name, separator);
		break;
	case VIEW_LOCK:
		fprintf(out, "%llx%s ", subject->address, separator);
		print_escaped(out, line->name, separator);
		fprintf(out, "%s %s", separator, subject->type.text);
		break;
	case VIEW_TASK:
		fprintf(out, "%u%s ", subject->pid, separator);
		print_escaped(out, line->name, separator);
		break;
	}
	fputc('\n', out);
}

void print_csv(FILE *out, const struct report *report, const struct layout *layout)
{
	if (!layout->quiet)
		print_header(out, report->view, layout);
	for (size_t i = 0; i < report->finished.nr; i++)
		print_line(out, &report->finished.lines[i], report->view, layout);
}
