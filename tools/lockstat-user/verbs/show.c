// SPDX-License-Identifier: GPL-2.0
/* From a profile to its report, wherever the profile came from. */
#include "files/capture.h"
#include "util/array.h"
#include "util/clock.h"
#include "verbs/show.h"

#define EXPLAINED_PARTIES 5

int open_report(struct output *output, struct options *options)
{
	bool whole = options->layout.format->whole_file;

	if (output_open(output, options->output, whole ? OUTPUT_WHOLE : OUTPUT_STREAM))
		return -1;
	layout_fit(&options->layout, output->file);
	return 0;
}

static void show_explanations(FILE *out, const struct profile *profile, const struct report *report,
			      const struct layout *layout)
{
	const struct table *locks = &report->main;
	struct explanation *all = zalloc((locks->nr + 1) * sizeof(*all));

	for (size_t i = 0; i < locks->nr; i++)
		explain(profile, report->query, &locks->lines[i], EXPLAINED_PARTIES, &all[i]);

	layout->format->explain(out, report, all, layout);
	fflush(out);
	print_footer(for_scripts(layout) ? stderr : out, report);

	for (size_t i = 0; i < locks->nr; i++)
		explanation_free(&all[i]);
	free(all);
}

void show(FILE *out, const struct profile *profile, const struct query *query,
	  struct options *options)
{
	struct report report;

	pivot(profile, query, &report);
	if (options->verb == VERB_EXPLAIN)
		show_explanations(out, profile, &report, &options->layout);
	else
		print_report(out, stderr, &report, &options->layout);
	options->layout.continued = true;
	report_free(&report);
}

struct lockcon_config config_for(const struct options *options)
{
	return (options->verb == VERB_EXPLAIN ? explain_config : query_config)(&options->query);
}

/*
 * Refuses a query for data that was not recorded, since an empty report would suggest no
 * contention.
 */
static int check_capture(const char *path, const struct options *options, const struct about *about)
{
	const struct query *query = &options->query;
	__u32 missing = query_config(query).flags & ~about->flags;

	if (missing & LOCKCON_RECORD_HOLDERS)
		warnx("%s has no holders; record without --no-holders", path);
	else if (missing)
		warnx("%s has no acquisitions or hold times; record with --hold", path);
	else if (query->rows == ROW_WORST && query->max_lines > about->worst)
		warnx("%s keeps the %u worst waits; give a smaller -E", path, about->worst);
	else if (options->interval && !about->interval)
		warnx("%s has no intervals; record with -I", path);
	else if (options->interval && options->interval % about->interval)
		warnx("%s has intervals of %g s; give -I a multiple of that", path,
		      (double)about->interval / NS_PER_SECOND);
	else
		return 0;
	return -1;
}

/* Fills an empty @profile. Says why and returns -1 unless that can answer @options. */
int load_capture(const char *path, const struct options *options, struct profile *profile)
{
	return capture_read(path, profile) ?: check_capture(path, options, &profile->about);
}
