// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "print/print.h"
#include "print/words.h"

/* Suits @layout to @out, if that is a terminal. */
void layout_fit(struct layout *layout, FILE *out)
{
	struct winsize size = {};

	if (!isatty(fileno(out)))
		return;
	ioctl(fileno(out), TIOCGWINSZ, &size);
	layout->width = size.ws_col;
	layout->colour = !strlen(getenv("NO_COLOR") ?: "") &&
			 strcmp(getenv("TERM") ?: "dumb", "dumb");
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

static void print_for_people(FILE *out, const struct report *report, const struct layout *layout)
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

/* The footer goes @aside if a script may be reading. An interval has none. */
void print_report(FILE *out, FILE *aside, const struct report *report, const struct layout *layout)
{
	if (layout->format == FORMAT_CSV)
		print_csv(out, &report->main, report->query, layout);
	else if (layout->format == FORMAT_JSON)
		print_json(out, report, layout);
	else if (layout->format == FORMAT_FOLDED)
		print_folded(out, report);
	else
		print_for_people(out, report, layout);

	/* That keeps the footer last on a terminal. */
	fflush(out);
	if (report->query->until)
		return;
	if (!for_scripts(layout)) {
		if (report->main.nr)
			fputc('\n', out);
		print_summary(out, report);
	}
	print_footer(for_scripts(layout) ? aside : out, report);
}
