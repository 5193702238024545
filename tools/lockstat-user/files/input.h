/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_INPUT_H
#define LOCKSTAT_INPUT_H

#include <stdbool.h>
#include <stdio.h>

#include "util/memory.h"
#include <linux/types.h>

/* A file being read. @used counts its bytes towards @limit. If @is_quiet, refusals are silent. */
struct input {
	FILE *file;
	const char *name;
	__u64 limit;
	__u64 used;
	bool is_quiet;
};

/* On failure, these print an error and return -1. */
int input_open(struct input *input, const char *path, __u64 limit, const char *remedy);
int input_use(struct input *input, size_t size);
int input_refuse(const struct input *input, const char *format, ...)
	CHECKED_AS(format(printf, 2, 3));

void input_close(struct input *input);

#endif /* LOCKSTAT_INPUT_H */
