// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "print/print.h"

/* Sets @layout's width and colour from @out, if @out is a terminal. */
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

/* The footer goes to @aside if a script may be reading @out. An interval has no footer. */
static void end_report(FILE *out, FILE *aside, const struct report *report,
		       const struct layout *layout)
{
	/* Flush first, so that on a terminal a footer on stderr comes after the rows. */
	fflush(out);
	if (report->query->until)
		return;
	if (!for_scripts(layout)) {
		if (report->main.nr && !report->hangs)
			fputc('\n', out);
		print_summary(out, report);
	}
	print_footer(for_scripts(layout) ? aside : out, report, layout->quiet);
}

void print_report(FILE *out, FILE *aside, const struct report *report, const struct layout *layout)
{
	const struct format *format = layout->format;

	(report->query->rows == ROW_NOW ? format->waiting : format->report)(out, report, layout);
	end_report(out, aside, report, layout);
}

void print_stats_table(FILE *out, FILE *aside, const struct report *report,
		       const struct layout *layout)
{
	layout->format->stats(out, report, layout);
	end_report(out, aside, report, layout);
}
