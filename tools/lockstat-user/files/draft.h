/* SPDX-License-Identifier: GPL-2.0 */
/* A file appears whole or not at all: it is written as a draft, which is then renamed. */
#ifndef LOCKSTAT_DRAFT_H
#define LOCKSTAT_DRAFT_H

#include <stdio.h>
#include <sys/types.h>

/* A crash may leave a draft behind. Six characters follow this in its name. */
#define DRAFT_SUFFIX	".draft-"

/* These set errno if they fail. A draft's mode is 0600. The caller frees *@draft in any case. */
FILE *draft_open(const char *target, char **draft);
int draft_close(FILE *file, const char *draft);

/* Returns 0 or a negative errno. */
int write_file_whole(const char *name, const void *data, size_t size, mode_t mode);

#endif /* LOCKSTAT_DRAFT_H */
