// SPDX-License-Identifier: GPL-2.0
/*
 * lockstat shows where the kernel waited for locks. Data flows one way:
 *
 *	cli/		turns the command line into a query
 *	verbs/		takes that query through the rest
 *	device/		talks to the module
 *	run/		reads a recording into rows and samples
 *	workers/	finds paths and user stacks, in processes of their own
 *	symbols/	names locks, disks and limits
 *	files/		reads and writes captures, and reads the stats file
 *	model/		holds the rows, the samples and their names in a profile
 *	analysis/	makes chains of the samples
 *	catch/		groups long waits into stalls
 *	history/	keeps the rows of a watch, and adds them up for any time
 *	query/		groups, sorts and names the rows into a report
 *	print/		writes the report
 */
#include "verbs/verbs.h"

int main(int argc, char **argv)
{
	struct options options;
	int status = options_parse(&options, argc, argv) ?: verb_run(&options);

	options_free(&options);
	return status < 0 ? STATUS_FAILED : status;
}
