// SPDX-License-Identifier: GPL-2.0
/* The always-on counters. */
#include "device/module.h"
#include "print/words.h"
#include "symbols/counted_names.h"
#include "util/array.h"
#include "verbs/show.h"
#include "verbs/verbs.h"

static bool has_retired_rows(const struct profile *profile)
{
	for_each_in_hash(entry, profile->entries) {
		if (entry->row.flags & ROW_RETIRED)
			return true;
	}
	return false;
}

/*
 * Prefers the module's sums by name. A sum over the live rows falls when a row is retired,
 * which a counter must not do.
 */
static void print_metrics(FILE *out, const struct stats *stats, const struct report *locks,
			  const struct format *format)
{
	struct report names;

	if (!stats->has_names && has_retired_rows(&stats->locks))
		warnx("lockcon has no sums by name, so counters by lock can fall; upgrade it");
	pivot(stats->has_names ? &stats->names : &stats->locks, locks->query, &names);
	format->metrics(out, stats, locks, &names.main);
	report_free(&names);
}

static void print_stats(FILE *out, const struct stats *stats, struct options *options)
{
	struct layout *layout = &options->layout;
	struct report report;

	if (stats->has_acquires && !layout->chosen)
		column_list_add(&layout->columns, &columns[COLUMN_ACQUIRED]);
	pivot(options->query.dimensions & DIMENSION(TASK) ? &stats->tasks : &stats->locks,
	      &options->query, &report);
	report.long_waits = &stats->long_waits;
	report.unmeasured = stats->unmeasured;

	if (layout->format->metrics) {
		print_metrics(out, stats, &report, layout->format);
	} else {
		print_stats_table(out, stderr, &report, layout);
		if (!for_scripts(layout))
			print_duration(out, "last reset: ", report.status.duration, " ago\n");
		if (stats->halted)
			fputs("lockcon found itself broken; see dmesg, and load it again\n",
			      for_scripts(layout) ? stderr : out);
		else if (!stats->enabled)
			fputs("the counters are stopped; set the parameter enable to 1\n",
			      for_scripts(layout) ? stderr : out);
		else if (stats->unmeasured & BIT(LOCKCON_TYPE_SPINLOCK))
			fputs("waits for spinlocks are not counted; 'lockstat check' says why\n",
			      for_scripts(layout) ? stderr : out);
	}
	report_free(&report);
}

static int check_acquires(const struct stats *stats, const struct column_list *list)
{
	for (size_t i = 0; i < list->nr; i++) {
		if (list->at[i] == &columns[COLUMN_ACQUIRED] && !stats->has_acquires) {
			warnx("acquisitions were not counted; set the parameter acquires to 1");
			return -1;
		}
	}
	return 0;
}

static bool needs_full_names(const struct options *options)
{
	const struct query *query = &options->query;

	return query->dimensions & DIMENSION(LOCK) && !options->layout.format->metrics &&
	       (query->objects || query->filter.locks);
}

int verb_stats(struct options *options)
{
	const char *path = options->operands[0] ?: options->input;
	int status = STATUS_FAILED;
	struct stats stats = {};
	struct output output;

	if (filter_has_path(&options->query.filter)) {
		warnx("the counters know no files; give -L a lock's name, or use a run");
		return STATUS_FAILED;
	}
	if ((path || !module_ensure()) && !stats_read(path ?: STATS_FILE, &stats) &&
	    !check_acquires(&stats, &options->layout.columns) && !open_report(&output, options)) {
		if (!path && needs_full_names(options))
			name_counted_locks(&stats.locks.catalog);
		print_stats(output.file, &stats, options);
		status = output_commit(&output) ? STATUS_FAILED : 0;
	}
	stats_free(&stats);
	return status;
}
