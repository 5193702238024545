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
#include "verbs/verbs.h"

int main(int argc, char **argv)
{
	struct options options;
	int status = options_parse(&options, argc, argv) ?: verb_run(&options);

	options_free(&options);
	return status < 0 ? STATUS_FAILED : status;
}
