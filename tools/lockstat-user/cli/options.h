/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_OPTIONS_H
#define LOCKSTAT_OPTIONS_H

#include "cli/times.h"
#include "device/target.h"
#include "print/print.h"

enum verb {
	VERB_CONTENTION,
	VERB_RECORD,
	VERB_REPORT,
	VERB_EXPLAIN,
	VERB_DIFF,
	VERB_TOP,
	VERB_CATCH,
	VERB_STATS,
	VERB_WAITING,
	VERB_CHECK,
	NR_VERBS,
	VERB_HELP,
	VERB_VERSION,
};

/**
 * struct options - the command line, checked
 * @verb: what to do
 * @topic: the verb that the command line names, or else NR_VERBS; the help is about it
 * @target: what to watch
 * @command: what to run, or NULL; it is watched if nothing else is
 * @input: the capture or the folder to read instead, or NULL
 * @operands: the files on the command line
 * @periods: the part of @input that is wanted, or of each side of a diff
 * @interval: in nanoseconds, or 0
 * @over: the threshold of catch, in nanoseconds
 * @overhead: the sampler's share of all CPUs' time, in millionths; 0 for the default
 * @folder: where catch saves captures and the history, or NULL
 * @folder_size: their limit, in bytes
 * @metrics: the file for catch's metrics, or NULL
 * @rows: the size of the kernel's table, or 0 for its default
 * @given: a bit for each enum option_id
 * @max_stack: or 0 for the default
 * @query: what to report
 * @layout: how
 * @output: where, or NULL for standard output
 */
struct options {
	enum verb verb;
	enum verb topic;
	struct target target;
	char *const *command;
	const char *input;
	const char *operands[2];
	struct period periods[2];
	__u64 interval;
	__u64 over;
	__u32 overhead;
	const char *folder;
	__u64 folder_size;
	const char *metrics;
	__u32 rows;
	__u64 given;
	unsigned int max_stack;
	struct query query;
	struct layout layout;
	const char *output;
};

int options_parse(struct options *options, int argc, char *const *argv);
void options_free(struct options *options);
void print_help(FILE *out, enum verb verb);

#endif /* LOCKSTAT_OPTIONS_H */
