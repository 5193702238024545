// SPDX-License-Identifier: GPL-2.0
/* A report on this machine: contention, explain and waiting. */
#include <sys/param.h>

#include "verbs/live.h"
#include "verbs/show.h"
#include "verbs/verbs.h"

/* For a run that has started. */
static int run_showing_intervals(struct live *live, struct query query, struct options *options,
				 FILE *out)
{
	int status = 0;

	while (!status && !live->over) {
		status = live_poll(live, INT_MAX);
		if (!status && live_end_interval(live, &query)) {
			show(out, live->profile, &query, options);
			profile_merge_intervals(live->profile);
		}
	}
	status = live_stop(live, status);
	if (!status)
		live_analyse(live, true);
	return status;
}

static void show_the_rest(FILE *out, const struct profile *profile, struct query query,
			  struct options *options)
{
	if (options->interval) {
		struct query last = query;

		last.from = profile->stamp;
		last.until = MAX(profile->about.began + profile->status.duration, last.from + 1);
		show(out, profile, &last, options);
	}
	show(out, profile, &query, options);
}

int verb_contention(struct options *options)
{
	struct query query = options->query;
	struct profile profile = {};
	int status, command_status;
	struct output output;
	struct live live;

	if (live_open(&live, options, &profile))
		return STATUS_FAILED;
	if (prepare_report(&output, options)) {
		live_close(&live, false);
		return STATUS_FAILED;
	}
	status = options->verb == VERB_WAITING ? live_list_waiters(&live) :
		 live_start(&live, config_for(options), analysis_for(options));
	if (status) {
		live_close(&live, false);
		output_abandon(&output);
		profile_free(&profile);
		return status;
	}

	output_begin(&output);
	if (options->verb != VERB_WAITING) {
		/*
		 * The kernel has applied -G, even to cgroups that were removed before they
		 * were named.
		 */
		query.filter.cgroups = NULL;
		query.filter.cgroups_size = 0;
		status = run_showing_intervals(&live, query, options, output.file);
	}
	command_status = live_close(&live, !status);
	if (!status)
		show_the_rest(output.file, &profile, query, options);
	if (output_commit(&output) && !status) {
		status = STATUS_FAILED;
		/* The run may be impossible to repeat. */
		if (options->output)
			show_the_rest(stderr, &profile, query, options);
	}
	profile_free(&profile);
	return status ?: command_status;
}
