// SPDX-License-Identifier: GPL-2.0
/*
 * lockstat shows where the kernel waited for locks. Data flows one way:
 *
 *	cli/	the command line becomes a query
 *	live/	a recording in the kernel becomes rows, with help from
 *	blame/	which works out the holders from a journal
 *	model/	a profile holds the rows, and the names that they refer to
 *	query/	the pivot groups, sorts and names them into a report
 *	print/	and a printer writes that
 */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/options.h"
#include "live/lock_names.h"
#include "live/recorder.h"
#include "live/workload.h"
#include "print/print.h"
#include "query/pivot.h"

static struct lockcon_config config_of(const struct options *options)
{
	struct lockcon_config config = query_config(&options->query);

	config.rows = options->rows;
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

static struct worst worst_for(const struct query *query)
{
	return (struct worst){
		.depth = query->rows == ROW_WORST ? query->max_lines : 0,
		.keys = filter_keys(&query->filter),
	};
}

static int follow(const struct options *options, struct recorder *recorder,
		  struct workload *workload)
{
	int status = workload_start(workload, options->command);

	if (status)
		return status;
	if (!options->command && !options->layout.quiet && isatty(STDERR_FILENO))
		warnx("recording; press Ctrl-C for the report");

	while (!workload_wait(workload, recorder_period_ms(recorder))) {
		if (recorder_poll(recorder))
			return STATUS_FAILED;
	}
	return recorder_stop(recorder) ? STATUS_FAILED : 0;
}

/* Returns 0 with a complete @profile, or else the status to exit with. */
static int record(const struct options *options, struct session *session,
		  struct workload *workload, struct profile *profile)
{
	struct lockcon_config config = config_of(options);
	struct recorder recorder;
	int status;

	if (options->action == ACTION_WAITING) {
		status = list_waiters(session, profile) ? STATUS_FAILED : 0;
	} else if (recorder_start(&recorder, session, profile, &config,
				  worst_for(&options->query))) {
		status = STATUS_FAILED;
	} else {
		status = follow(options, &recorder, workload);
		recorder_free(&recorder);
	}
	if (!status)
		name_locks(profile, session, BTF_FOLDER, KALLSYMS_FILE);
	return status;
}

static void show(const struct options *options, const struct profile *profile, FILE *out)
{
	struct report report;

	pivot(profile, &options->query, &report);
	print_report(out, stderr, &report, &options->layout);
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
	case ACTION_WAITING:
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
