/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PRINT_H
#define LOCKSTAT_PRINT_H

#include <stdbool.h>
#include <stdio.h>

#include "print/format.h"
#include "query/metrics.h"

#define NO_ANSWER	"a helper process died or stopped answering"
#define WATCHED_NONE	"no task was watched: none was in the target during the run"

#define JSON_VERSION 1

/* The first column of an explanation. */
#define TOPIC		"   %-8s "
#define TOPIC_WIDTH	12
/* Text is fitted to this many columns if it does not go to a terminal. */
#define DEFAULT_WIDTH	100

/**
 * struct layout - how a report looks
 * @format: a row of formats[]
 * @columns: in order
 * @chosen: the user has named those, so all are shown however narrow the screen
 * @separator: for CSV
 * @quiet: rows only
 * @no_addresses: locks go by their names and objects alone, to save room
 * @intervals: the report is one of a series, and must say which
 * @continued: it is not the first of them
 * @max_stack: how many of the program's frames a brief user stack has
 * @width: of the terminal, or 0
 * @colour: it may be used
 */
struct layout {
	const struct format *format;
	struct column_list columns;
	bool chosen;
	const char *separator;
	bool quiet;
	bool no_addresses;
	bool intervals;
	bool continued;
	unsigned int max_stack;
	size_t width;
	bool colour;
};

static inline const char *bold(const struct layout *layout)
{
	return layout->colour ? "\033[1m" : "";
}

static inline const char *plain(const struct layout *layout)
{
	return layout->colour ? "\033[0m" : "";
}

/* Whether a script may parse the output, so that the footer must go to standard error. */
static inline bool for_scripts(const struct layout *layout)
{
	return !layout->format->for_people || layout->quiet;
}

void layout_fit(struct layout *layout, FILE *out);
void print_report(FILE *out, FILE *aside, const struct report *report, const struct layout *layout);
void print_stats_table(FILE *out, FILE *aside, const struct report *report,
		       const struct layout *layout);

void print_text(FILE *out, const struct table *table, const struct query *query,
		const struct layout *layout);
void print_single_waits(FILE *out, const struct report *report, const struct layout *layout);
void print_explanation(FILE *out, const struct report *report, size_t i,
		       const struct explanation *explanation, const struct layout *layout,
		       size_t nr_lines);
void print_verdict(FILE *out, const struct stalls *stalls, const struct layout *layout);
void print_who(FILE *out, const struct tally *who);
void print_victim(FILE *out, const struct tally *victim, const struct about *about);
void print_users(FILE *out, const struct finding *finding);
void print_findings(FILE *out, const struct stalls *stalls, const struct layout *layout);
void print_changed_findings(FILE *out, const struct report *sides);
void print_budget(FILE *out, const struct stalls *stalls);
void print_cause(FILE *out, const struct cause *cause, const struct cause *parent, bool is_first);
void print_causes(FILE *out, const struct cause *top, bool is_brief);
void print_chief_root(FILE *out, const struct cause *top);
void print_remedy(FILE *out, const struct remedy *remedy, const struct layout *layout);
void print_summary(FILE *out, const struct report *report);
void print_stall_metrics(FILE *out, const struct stall_metrics *stalls);
void print_about(FILE *out, const struct report *report);
void print_missing_paths(FILE *out, size_t nr);
void print_unanswered_stacks(FILE *out, const struct about *about);
void print_slotless(FILE *out, const struct lockcon_status *status, __u64 nr_in_flight);
void print_unmatched(FILE *out, const struct report *report, bool quiet);
void print_footer(FILE *out, const struct report *report, bool quiet);

#endif /* LOCKSTAT_PRINT_H */
