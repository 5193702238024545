/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PRINT_H
#define LOCKSTAT_PRINT_H

#include <stdbool.h>
#include <stdio.h>

#include "query/columns.h"
#include "query/pivot.h"

/* How a report looks. @separator is NULL for aligned text. */
struct layout {
	struct column_list columns;
	const char *separator;
	bool quiet;
};

/* Those of a label's parts. */
extern const struct headings {
	const char *lead;
	const char *name;
} headings[NR_DIMENSIONS];

char *label_text(const struct label *label);

void print_text(FILE *out, const struct report *report, const struct layout *layout);
void print_csv(FILE *out, const struct report *report, const struct layout *layout);
void print_summary(FILE *out, const struct report *report);
void print_footer(FILE *out, const struct report *report);

#endif /* LOCKSTAT_PRINT_H */
