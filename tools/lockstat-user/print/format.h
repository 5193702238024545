/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The output formats. To add one, write its printers in a file of this folder, declare
 * them below, and add a row to FORMATS(). Its option, its line in --help, the verbs that
 * accept it and its conflict with the other formats all follow from that row.
 */
#ifndef LOCKSTAT_FORMAT_H
#define LOCKSTAT_FORMAT_H

#include <stdbool.h>
#include <stdio.h>

#include "files/stats.h"
#include "query/entry.h"
#include "query/stalls.h"

/*
 * X(id, long option, short option, its argument, the fields of struct format)
 * Text is the format when no option selects one, so its row is in format.c.
 */
#define FORMATS(X)									\
	X(CSV, "field-separator", 'x', required, .name = "CSV", .argument = "SEP",	\
	  .help = "fields separated by SEP, and times in nanoseconds",			\
	  .report = print_csv, .waiting = print_csv, .stats = print_csv,		\
	  .diff = print_diff_csv, .fixed_fields = true)					\
	X(JSON, "json", 0, no, .name = "JSON",						\
	  .help = "one JSON object a line",						\
	  .report = print_json, .waiting = print_json, .stats = print_json,		\
	  .diff = print_diff_json, .explain = print_explanations_json,			\
	  .check = print_check_json, .entry = print_entry_json, .all_columns = true)	\
	X(FOLDED, "folded", 0, no, .name = "folded stacks",				\
	  .help = "stacks for a flame graph; with -o, the holders'",			\
	  .report = print_folded, .whole_stacks = true, .full_names = true)		\
	X(HTML, "html", 0, no, .name = "HTML",						\
	  .help = "a page with charts, which needs no network",				\
	  .explain = print_page, .has_times = true, .full_names = true)			\
	X(TRACE, "trace", 0, no, .name = "Trace Event format",				\
	  .help = "each sampled wait, for Perfetto's UI",				\
	  .explain = print_trace, .has_times = true, .needs_samples = true,		\
	  .full_names = true)								\
	X(PROMETHEUS, "prometheus", 0, no, .name = "Prometheus",			\
	  .help = "stats for node_exporter's textfile collector",			\
	  .metrics = print_prometheus, .whole_file = true, .default_lines = 20,		\
	  .fixed_fields = true)

#define FORMAT_ID(id, ...) FORMAT_##id,

enum format_id { FORMAT_TEXT, FORMATS(FORMAT_ID) NR_FORMATS };

struct layout;

/**
 * struct feature - whether one feature works, for "lockstat check"
 * @what: the feature's name in JSON, which programs rely on
 * @description: the feature in plain words
 * @works: on this machine
 * @remedy: what to do if it does not
 */
struct feature {
	const char *what;
	const char *description;
	bool works;
	const char *remedy;
};

typedef void report_printer(FILE *out, const struct report *report, const struct layout *layout);
/* @report is of the locks in @stats. @names has a line for each name of a lock. */
typedef void metrics_printer(FILE *out, const struct stats *stats, const struct report *report,
			     const struct table *names);
/* @table compares the two reports at @sides. */
typedef void diff_printer(FILE *out, const struct report *sides, const struct table *table,
			  const struct layout *layout);
/* @stalls is of @profile. @by_lock is the user's query, which selects no blocked waits unasked. */
typedef void explain_printer(FILE *out, const struct profile *profile, const struct query *by_lock,
			     const struct stalls *stalls, const struct layout *layout);
typedef void entry_printer(FILE *out, const struct entry *entry, const struct layout *layout);
/* @hooks names the module's backend: "patch" or "ftrace". */
typedef void check_printer(FILE *out, const struct feature *features, size_t nr, const char *hooks);

/**
 * struct format - one output format
 * @name: what the manual calls it
 * @option: the long option that selects it, without the dashes; NULL for text
 * @argument: what --help calls the option's argument, or NULL if it takes none
 * @help: the option's description in --help
 * @report: the printer for the verbs contention and report
 * @waiting: for the verb waiting
 * @stats: for the verb stats, as a table
 * @metrics: for the verb stats, as counters; a format has at most one of @stats and @metrics
 * @diff: for the verb diff
 * @explain: for the verb explain
 * @entry: for the verb catch
 * @check: for the verb check
 * @for_people: summaries and warnings follow the rows, instead of going to standard error
 * @full_names: locks go by their full names, since no program relies on these lines' names
 * @fixed_fields: programs count its fields, so objects and calls come only if they are asked for
 * @all_columns: without -F, print every column that the view has
 * @whole_stacks: the format implies -v, and --max-stack defaults to LOCKCON_MAX_STACK
 * @whole_file: --output replaces its file atomically, since another program polls the file
 * @has_times: the output has a time axis, and is for a viewer instead of a terminal
 * @needs_samples: the sums of a history or of an old capture will not do
 * @default_lines: the default of -E, or 0 for no limit
 *
 * If a format has no printer for a verb, check_rules() refuses its option with that verb.
 */
struct format {
	const char *name;
	const char *option;
	const char *argument;
	const char *help;
	report_printer *report;
	report_printer *waiting;
	report_printer *stats;
	metrics_printer *metrics;
	diff_printer *diff;
	explain_printer *explain;
	entry_printer *entry;
	check_printer *check;
	bool for_people;
	bool full_names;
	bool fixed_fields;
	bool all_columns;
	bool whole_stacks;
	bool whole_file;
	bool has_times;
	bool needs_samples;
	size_t default_lines;
};

extern const struct format formats[NR_FORMATS];

report_printer print_report_text, print_hangs, print_csv, print_json, print_folded;
metrics_printer print_prometheus;
diff_printer print_diff_text, print_diff_csv, print_diff_json;
explain_printer print_explanations_text, print_explanations_json, print_page, print_trace;
entry_printer print_entry_text, print_entry_json;
check_printer print_check_text, print_check_json;

#endif /* LOCKSTAT_FORMAT_H */
