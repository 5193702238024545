// SPDX-License-Identifier: GPL-2.0
/* What the lines of a report leave out, in the same words for every format. */
#include "array.h"
#include "duration.h"
#include "escape.h"
#include "print.h"

static bool has_source(const struct report *report, enum lockcon_source source)
{
	return report->status.sources & (1U << source);
}

static bool has_losses(const struct report *report)
{
	for (size_t i = 0; i < ARRAY_SIZE(report->status.losses); i++) {
		if (report->status.losses[i])
			return true;
	}
	return false;
}

bool footer_is_empty(const struct report *report)
{
	return !report->waiting.nr && !report->nr_overflowed && !report->nr_foreign &&
	       !has_losses(report) && has_source(report, LOCKCON_SOURCE_CONTENTION);
}

static void print_waiting(FILE *out, const struct line *line, enum view view)
{
	struct duration longest = duration_of(line->counts.wait_max);
	const struct subject *subject = &line->subject;

	fprintf(out, "still waiting: %llu for %s%s %s, ", line->counts.contended,
		line->counts.contended > 1 ? "up to " : "", longest.number, longest.unit);

	switch (view) {
	case VIEW_CALLER:
		fprintf(out, "%s in ", subject->type.text);
		break;
	case VIEW_LOCK:
		fprintf(out, "%s %016llx%s", subject->type.text, subject->address,
			*line->name ? " " : "");
		break;
	case VIEW_TASK:
		fprintf(out, "pid %u ", subject->pid);
		break;
	}
	print_escaped(out, line->name, "");
	fputc('\n', out);
}

static void print_losses(FILE *out, const struct lockcon_status *status)
{
	fputs("events lost on the whole machine:", out);
	for (size_t i = 0; i < ARRAY_SIZE(status->losses); i++) {
		if (status->losses[i])
			fprintf(out, " %s=%llu", loss_name(i).text, status->losses[i]);
	}
	fputc('\n', out);
}

void print_footer(FILE *out, const struct report *report)
{
	for (size_t i = 0; i < report->waiting.nr; i++)
		print_waiting(out, &report->waiting.lines[i], report->view);
	if (report->nr_overflowed)
		fprintf(out, "waits that found the table full: %llu; raise -M to name them\n",
			report->nr_overflowed);
	if (report->nr_foreign)
		fprintf(out, "rows of an unknown sort left out: %llu; upgrade lockstat\n",
			report->nr_foreign);
	if (has_losses(report))
		print_losses(out, &report->status);
	if (!has_source(report, LOCKCON_SOURCE_CONTENTION))
		fputs("source unavailable: contention; its waits are not counted\n", out);
}
