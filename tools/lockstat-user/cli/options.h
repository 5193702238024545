/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_OPTIONS_H
#define LOCKSTAT_OPTIONS_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "print/print.h"
#include "query/pivot.h"

enum action {
	ACTION_CONTENTION,
	ACTION_WAITING,
	ACTION_HELP,
	ACTION_VERSION,
};

/**
 * struct options - the command line, checked
 * @action: what to do
 * @all: watch the whole machine
 * @pid: watch this process, unless 0
 * @command: what to run, or NULL; it is watched if nothing else is
 * @rows: the size of the kernel's table, or 0 for its default
 * @view: a bit for each enum view_flag
 * @max_stack: how many frames a stack shows
 * @query: what to report
 * @layout: how
 * @output: where, or NULL for standard output
 */
struct options {
	enum action action;
	bool all;
	pid_t pid;
	char *const *command;
	__u32 rows;
	unsigned int view;
	unsigned int max_stack;
	struct query query;
	struct layout layout;
	const char *output;
};

int options_parse(struct options *options, int argc, char *const *argv);
void print_help(FILE *out);

#endif /* LOCKSTAT_OPTIONS_H */
