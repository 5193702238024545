/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PRINT_H
#define LOCKSTAT_PRINT_H

#include <stdbool.h>
#include <stdio.h>

#include "query/pivot.h"

/* How a report looks. @separator is NULL for text. */
struct layout {
	struct column_list columns;
	const char *separator;
	bool quiet;
};

void print_text(FILE *out, const struct report *report, const struct layout *layout);
void print_single_waits(FILE *out, const struct report *report, const struct layout *layout);
void print_csv(FILE *out, const struct report *report, const struct layout *layout);
void print_summary(FILE *out, const struct report *report);
void print_footer(FILE *out, const struct report *report);

void print_report(FILE *out, FILE *aside, const struct report *report, const struct layout *layout);

#endif /* LOCKSTAT_PRINT_H */
