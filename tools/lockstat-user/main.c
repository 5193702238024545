// SPDX-License-Identifier: GPL-2.0
/*
 * lockstat shows where the kernel waited for locks. Data flows one way:
 *
 *	session -> profile -> lock names -> pivot -> report -> printer
 *
 * The workload decides when the session ends.
 */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/options.h"
#include "live/lock_names.h"
#include "live/session.h"
#include "live/workload.h"
#include "print/print.h"
#include "query/pivot.h"

#define DRAIN_INTERVAL_MS 100

static struct lockcon_config config_of(const struct options *options)
{
	const struct query *query = &options->query;
	struct lockcon_config config = {
		.keys = query_keys(query),
		.rows = options->rows,
		.types = query->filter.types,
		/* A filter looks at all of a stack, however little is shown. */
		.max_stack = query->filter.functions ? LOCKCON_MAX_STACK : query->max_stack,
	};

	if (options->all) {
		config.target = LOCKCON_TARGET_ALL;
	} else if (options->pid) {
		config.target = LOCKCON_TARGET_PROCESS;
		config.pid = options->pid;
	} else {
		config.target = LOCKCON_TARGET_DESCENDANTS;
		config.pid = getpid();
	}
	return config;
}

/* Returns 0 with a complete @profile, or else the status to exit with. */
static int record(const struct options *options, struct session *session,
		  struct workload *workload, struct profile *profile)
{
	struct lockcon_config config = config_of(options);
	int status;

	if (session_start(session, &config))
		return STATUS_FAILED;

	status = workload_start(workload, options->command);
	if (status)
		return status;
	if (!options->command && !options->layout.quiet && isatty(STDERR_FILENO))
		warnx("recording; press Ctrl-C for the report");

	while (!workload_wait(workload, DRAIN_INTERVAL_MS)) {
		if (session_drain(session, profile))
			return STATUS_FAILED;
	}
	if (session_stop(session, profile))
		return STATUS_FAILED;
	name_locks(profile, session, BTF_FOLDER, KALLSYMS_FILE);
	return 0;
}

static void print_report(FILE *out, const struct report *report, const struct layout *layout)
{
	if (layout->separator)
		print_csv(out, report, layout);
	else
		print_text(out, report, layout);

	if (layout->separator || layout->quiet) {
		/* Keep the footer away from scripts, and last on a terminal. */
		fflush(out);
		print_footer(stderr, report);
	} else {
		if (report->finished.nr)
			fputc('\n', out);
		print_summary(out, report);
		print_footer(out, report);
	}
}

static void show(const struct options *options, const struct profile *profile, FILE *out)
{
	struct report report;

	pivot(profile, &options->query, &report);
	print_report(out, &report, &options->layout);
	report_free(&report);
}

static int close_output(FILE *out, const char *path)
{
	bool failed = ferror(out);

	if (fclose(out) || failed) {
		warn("cannot write to %s", path ?: "standard output");
		return -1;
	}
	return 0;
}

static int contention(const struct options *options)
{
	struct profile profile = {};
	int status = STATUS_FAILED;
	struct workload workload;
	struct session session;
	int command_status;
	FILE *out;

	if (session_open(&session, LOCKCON_DEVICE))
		return STATUS_FAILED;
	if (workload_open(&workload, options->pid))
		goto close_session;

	/* Last of the checks, so that the others leave an old report alone. */
	out = options->output ? fopen(options->output, "we") : stdout;
	if (!out) {
		warn("--output needs a file that can be written: %s", options->output);
		workload_close(&workload);
		goto close_session;
	}

	status = record(options, &session, &workload, &profile);
	command_status = workload_close(&workload);
	if (!status) {
		show(options, &profile, out);
		status = command_status;
	}
	if (close_output(out, options->output))
		status = STATUS_FAILED;
	profile_free(&profile);
close_session:
	session_close(&session);
	return status;
}

int main(int argc, char **argv)
{
	struct options options;

	if (options_parse(&options, argc, argv))
		return STATUS_FAILED;

	switch (options.action) {
	case ACTION_CONTENTION:
		return contention(&options);
	case ACTION_HELP:
		print_help(stdout);
		break;
	case ACTION_VERSION:
		puts("lockstat " LOCKSTAT_VERSION);
		break;
	}
	return close_output(stdout, NULL) ? STATUS_FAILED : 0;
}
