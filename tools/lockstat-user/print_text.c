// SPDX-License-Identifier: GPL-2.0
/* Aligned text. Scripts depend on the widths, which match perf lock contention. */
#include "duration.h"
#include "escape.h"
#include "print.h"

static void print_header(FILE *out, enum view view, const struct column_list *list)
{
	static const char *const subjects[] = {
		[VIEW_CALLER] = "        type   caller",
		[VIEW_LOCK] = "           address   symbol",
		[VIEW_TASK] = "         pid   comm",
	};

	for (size_t i = 0; i < list->nr; i++) {
		const struct column *column = list->at[i];

		fprintf(out, column->unit == UNIT_COUNT ? "%10s " : "%12s ", column->heading);
	}
	fprintf(out, "%s\n\n", subjects[view]);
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

static void print_line(FILE *out, const struct line *line, enum view view,
		       const struct column_list *list)
{
	const struct subject *subject = &line->subject;

	for (size_t i = 0; i < list->nr; i++)
		print_figure(out, list->at[i]->unit, list->at[i]->value(&line->counts));

	switch (view) {
	case VIEW_CALLER:
		fprintf(out, "  %10s   ", subject->type.text);
		print_escaped(out, line->name, "");
		break;
	case VIEW_LOCK:
		fprintf(out, "  %016llx   ", subject->address);
		print_escaped(out, line->name, "");
		fprintf(out, " (%s)", subject->type.text);
		break;
	case VIEW_TASK:
		fprintf(out, "  %10u   ", subject->pid);
		print_escaped(out, line->name, "");
		break;
	}
	fputc('\n', out);
}

void print_text(FILE *out, const struct report *report, const struct layout *layout)
{
	if (!layout->quiet)
		print_header(out, report->view, &layout->columns);
	for (size_t i = 0; i < report->finished.nr; i++)
		print_line(out, &report->finished.lines[i], report->view, &layout->columns);
}
