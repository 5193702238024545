// SPDX-License-Identifier: GPL-2.0
/*
 * lockstat shows where the kernel waited for locks. Data flows one way:
 *
 *	cli/	the command line becomes a query
 *	verbs/	which one of these takes through the rest
 *	live/	a recording in the kernel becomes rows, with help from
 *	helpers/ which find paths and user stacks, in processes of their own
 *	blame/	which works out the holders from a journal
 *	chain/	which follows each wait to its root
 *	watch/	or the notices of long waits become stalls, one by one
 *	files/	or a capture or the stats file does
 *	model/	a profile holds the rows, and the names that they refer to
 *	query/	the pivot groups, sorts and names them into a report
 *	print/	and a printer writes that
 */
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

static int run(struct options *options)
{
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

int main(int argc, char **argv)
{
	struct options options;
	int status = options_parse(&options, argc, argv) ?: run(&options);

	options_free(&options);
	return status < 0 ? STATUS_FAILED : status;
}
