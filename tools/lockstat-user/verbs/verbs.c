// SPDX-License-Identifier: GPL-2.0
#include "files/output.h"
#include "verbs/verbs.h"

static int print_about_lockstat(const struct options *options)
{
	struct output output;

	output_open(&output, NULL, OUTPUT_STREAM);
	if (options->verb == VERB_HELP)
		print_help(output.file, options->topic);
	else
		fputs("lockstat " LOCKSTAT_VERSION "\n", output.file);
	return output_commit(&output) ? STATUS_FAILED : 0;
}

/* Returns the status to exit with. */
int verb_run(struct options *options)
{
	if (options->verb < NR_VERBS && options->verb != VERB_DIFF && !options->input &&
	    target_find_names(&options->target, &options->query.filter))
		return STATUS_FAILED;
	switch (options->verb) {
	case VERB_CONTENTION:
	case VERB_REPORT:
	case VERB_EXPLAIN:
	case VERB_WAITING:
		return options->input ? verb_report(options) : verb_contention(options);
	case VERB_RECORD:
		return verb_record(options);
	case VERB_DIFF:
		return verb_diff(options);
	case VERB_TOP:
		return verb_top(options);
	case VERB_CATCH:
		return verb_catch(options);
	case VERB_STATS:
		return verb_stats(options);
	case VERB_CHECK:
		return verb_check(options);
	default:
		return print_about_lockstat(options);
	}
}
