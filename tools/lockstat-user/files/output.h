/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_OUTPUT_H
#define LOCKSTAT_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* Only a regular file can be replaced. Anything else is written as with OUTPUT_STREAM. */
enum output_mode {
	OUTPUT_STREAM,	/* written as it comes */
	OUTPUT_WHOLE,	/* appears whole or not at all */
	OUTPUT_CAPTURE,	/* likewise, with mode 0600; an old file becomes PATH.old */
};

/**
 * struct output - where a result goes
 * @file: to write to
 * @path: as the user gave it, or NULL for standard output
 * @mode: how the result is to appear at @path
 * @target: the regular file that @path leads to, if that is to be replaced or has been created
 * @draft: the file that will replace @target, or NULL
 * @has_old_contents: @file is yet to be emptied
 * @is_lost: output_commit() has failed, and the result is nowhere
 *
 * A call that fails says why and returns -1. After output_open() has succeeded, either
 * output_abandon() follows, or output_begin() and then output_commit().
 */
struct output {
	FILE *file;
	const char *path;
	enum output_mode mode;
	char *target;
	char *draft;
	bool has_old_contents;
	bool is_lost;
};

int output_open(struct output *output, const char *path, enum output_mode mode);
void output_begin(struct output *output);
int output_commit(struct output *output);
void output_abandon(struct output *output);

#endif /* LOCKSTAT_OUTPUT_H */
