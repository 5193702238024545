// SPDX-License-Identifier: GPL-2.0
/*
 * lockstat shows where the kernel waited for locks. Data flows one way:
 *
 *	cli/	the command line becomes a query
 *	verbs/	which one of these takes through the rest
 *	run/	a recording in the kernel becomes rows and samples, with help from
 *	workers/ which find paths and user stacks, in processes of their own
 *	files/	or a capture or the stats file does
 *	model/	a profile holds those, and the names that they refer to
 *	analysis/ the samples become chains
 *	catch/	long waits become stalls, one by one
 *	query/	the pivot groups, sorts and names them into a report
 *	print/	and a printer writes that
 */
#include "verbs/verbs.h"

int main(int argc, char **argv)
{
	struct options options;
	int status = options_parse(&options, argc, argv) ?: verb_run(&options);

	options_free(&options);
	return status < 0 ? STATUS_FAILED : status;
}
