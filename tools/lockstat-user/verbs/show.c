// SPDX-License-Identifier: GPL-2.0
/* From a profile to its report, wherever the profile came from. */
#include "cli/rules.h"
#include "files/capture.h"
#include "util/array.h"
#include "util/clock.h"
#include "verbs/show.h"

/* For a run that has yet to start. The caller then calls output_begin() or output_abandon(). */
int prepare_report(struct output *output, struct options *options)
{
	bool whole = options->layout.format->whole_file;

	if (output_open(output, options->output, whole ? OUTPUT_WHOLE : OUTPUT_STREAM))
		return -1;
	layout_fit(&options->layout, output->file);
	return 0;
}

int open_report(struct output *output, struct options *options)
{
	if (prepare_report(output, options))
		return -1;
	output_begin(output);
	return 0;
}

static void show_stalls(FILE *out, const struct profile *profile, const struct query *query,
			const struct options *options)
{
	const __u64 choices = GIVEN(ENTRIES) | GIVEN(TYPES) | GIVEN(LOCKS) | GIVEN(FUNCTIONS);
	const struct layout *layout = &options->layout;
	struct stalls stalls;

	stalls_find(profile, query, options->given & choices,
		    options->given & GIVEN(STACKS) ||
			    !(profile->about.flags & LOCKCON_RECORD_STALLS),
		    &stalls);
	layout->format->explain(out, profile, query, &stalls, layout);
	fflush(out);
	print_footer(for_scripts(layout) ? stderr : out, &stalls.report, layout->quiet);
	if (!(profile->about.flags & LOCKCON_RECORD_STALLS) && !for_scripts(layout))
		fputs("this capture has no blocked waits, chains or budget\n", out);
	stalls_free(&stalls);
}

void show(FILE *out, const struct profile *profile, const struct query *query,
	  struct options *options)
{
	struct report report;

	if (options->verb == VERB_EXPLAIN) {
		show_stalls(out, profile, query, options);
		return;
	}
	pivot(profile, query, &report);
	print_report(out, stderr, &report, &options->layout);
	options->layout.continued = true;
	report_free(&report);
}

/* Adds the stacks of all waits if the user has asked. Else adds those of long waits if @unasked. */
void add_user_stacks(struct lockcon_config *config, const struct options *options, bool unasked)
{
	if (options->given & GIVEN(USER_STACKS))
		config->flags = (config->flags & ~LOCKCON_RECORD_BY_LOCK) |
				LOCKCON_RECORD_EVERY_USER_STACK;
	else if (!unasked || options->given & GIVEN(NO_USER_STACKS))
		return;
	config->keys |= LOCKCON_KEY_USER_STACK;
	if (takes_samples(config->flags))
		config->holder_keys |= LOCKCON_KEY_USER_STACK;
}

struct lockcon_config config_for(const struct options *options)
{
	const struct query *query = &options->query;
	bool explains = options->verb == VERB_EXPLAIN || options->verb == VERB_TOP;
	struct lockcon_config config = (explains ? explain_config : query_config)(query);

	if (explains || (query->rows == ROW_WORST && query->calls))
		add_user_stacks(&config, options, options->verb != VERB_TOP);
	return config;
}

struct analysis analysis_for(const struct options *options)
{
	struct query query = options->query;
	struct analysis analysis = { .worst_keys = filter_keys(&query.filter) };

	/* In a run, the kernel applies the filter by cgroup. */
	if (!options->input && options->verb != VERB_REPORT && options->verb != VERB_DIFF)
		query.filter.cgroups = NULL;
	analysis.by_waiter = query_needs_waiters(&query);
	analysis.activity = options->verb == VERB_EXPLAIN || options->verb == VERB_DIFF;
	if (query.filter.pids)
		analysis.worst_keys |= LOCKCON_KEY_PROCESS;
	if (options->verb == VERB_EXPLAIN || options->verb == VERB_TOP) {
		analysis.worst = 1;
		analysis.worst_keys |= LOCKCON_KEY_LOCK;
	} else if (query.rows == ROW_WORST) {
		analysis.worst = query.max_lines;
	}
	return analysis;
}

/*
 * Refuses a query for data that was not recorded, since an empty report would suggest no
 * contention.
 */
static int check_capture(const char *path, const struct options *options, const struct about *about)
{
	const struct query *query = &options->query;
	__u32 missing = query_config(query).flags & ~about->flags;

	if (missing & LOCKCON_RECORD_HOLDERS && !about->has_samples)
		warnx("%s has no holders; record without --no-holders", path);
	else if (missing & LOCKCON_RECORD_STALLS)
		warnx("%s is from before lockcon saw blocked waits; record again", path);
	else if (missing & LOCKCON_RECORD_HOLDS)
		warnx("%s has no acquisitions or hold times; record with --hold", path);
	else if ((query->filter.pids || query->by_process) && !(about->keys & LOCKCON_KEY_PROCESS))
		warnx("%s is from before lockcon kept processes; record again, or use -t", path);
	else if (filter_has_path(&query->filter) && !(about->keys & LOCKCON_KEY_OBJECT))
		warnx("%s is from before lockcon kept paths; record again, or use a name", path);
	else if (options->given & GIVEN(USER_STACKS) && !(about->keys & LOCKCON_KEY_USER_STACK))
		warnx("%s has no user stacks; record with --user-stacks", path);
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
	struct analysis analysis = analysis_for(options);

	if (capture_read(path, profile) || check_capture(path, options, &profile->about))
		return -1;
	if (analysis.activity && !(profile->about.flags & LOCKCON_RECORD_STALLS) &&
	    !profile->about.has_samples)
		analyse_without_chains(profile);
	if (!profile->about.has_samples)
		return 0;
	analysis.in_flight = true;
	analysis.has_stopped = true;
	analyse(profile, &analysis);
	analyse_budget(profile);
	return 0;
}
