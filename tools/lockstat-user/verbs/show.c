// SPDX-License-Identifier: GPL-2.0
/* From a profile to its report, wherever the profile came from. */
#include <unistd.h>

#include "cli/rules.h"
#include "verbs/show.h"

/* For a run that has yet to start. The caller then calls output_begin() or output_abandon(). */
int prepare_report(struct output *output, struct options *options)
{
	bool whole = options->layout.format->whole_file;

	if (options->layout.format->has_times && !options->output && isatty(STDOUT_FILENO)) {
		warnx("--%s is not for a terminal; add --output FILE",
		      options->layout.format->option);
		return -1;
	}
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
	if (options->layout.format->has_times) {
		config.keys |= LOCKCON_KEY_PROCESS | LOCKCON_KEY_STACK;
		config.holder_keys |= LOCKCON_KEY_PROCESS | LOCKCON_KEY_STACK;
		config.max_stack = LOCKCON_MAX_STACK;
	}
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
	analysis.slices = options->verb == VERB_TOP || options->layout.format->has_times;
	analysis.activity = options->verb == VERB_EXPLAIN || options->verb == VERB_DIFF ||
			    options->verb == VERB_TOP;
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
