// SPDX-License-Identifier: GPL-2.0
#include "print/print.h"

/* The footer goes @aside if a script may be reading. */
void print_report(FILE *out, FILE *aside, const struct report *report, const struct layout *layout)
{
	if (layout->separator)
		print_csv(out, report, layout);
	else if (is_single(report->query->rows))
		print_single_waits(out, report, layout);
	else
		print_text(out, report, layout);

	if (layout->separator || layout->quiet) {
		/* Keep it last on a terminal. */
		fflush(out);
		print_footer(aside, report);
	} else {
		if (report->main.nr)
			fputc('\n', out);
		print_summary(out, report);
		print_footer(out, report);
	}
}
