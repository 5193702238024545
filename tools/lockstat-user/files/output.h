/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_OUTPUT_H
#define LOCKSTAT_OUTPUT_H

#include <stdio.h>

enum output_mode {
	OUTPUT_STREAM,	/* written as it comes */
	OUTPUT_WHOLE,	/* appears whole or not at all */
	OUTPUT_CAPTURE,	/* likewise, with mode 0600; an old file becomes PATH.old */
};

/* Where a result goes. A call that fails says why and returns -1. */
struct output {
	FILE *file;
	const char *path;
	char *draft;
	enum output_mode mode;
};

int output_open(struct output *output, const char *path, enum output_mode mode);
int output_commit(struct output *output);
void output_abandon(struct output *output);

#endif /* LOCKSTAT_OUTPUT_H */
