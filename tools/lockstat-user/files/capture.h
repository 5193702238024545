/* SPDX-License-Identifier: GPL-2.0 */
/* A profile in a file. */
#ifndef LOCKSTAT_CAPTURE_H
#define LOCKSTAT_CAPTURE_H

#include <stdio.h>

#include "model/profile.h"

#define DEFAULT_CAPTURE	"lockstat.data"
#define MAX_CAPTURE	(1024ULL << 20)

size_t capture_write(FILE *out, const struct profile *profile, __u64 max_size);
bool capture_is_likely(const char *path, bool or_impostor);
int capture_read(const char *path, struct profile *profile);
int history_file_read(const char *path, bool (*take)(const struct profile *piece, void *context),
		      void *context);

#endif /* LOCKSTAT_CAPTURE_H */
