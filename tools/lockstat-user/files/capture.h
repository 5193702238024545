/* SPDX-License-Identifier: GPL-2.0 */
/* A profile in a file. */
#ifndef LOCKSTAT_CAPTURE_H
#define LOCKSTAT_CAPTURE_H

#include <stdio.h>

#include "model/profile.h"

#define DEFAULT_CAPTURE	"lockstat.data"
#define MAX_CAPTURE	(1024ULL << 20)

void capture_write(FILE *out, const struct profile *profile);
int capture_read(const char *path, struct profile *profile);

#endif /* LOCKSTAT_CAPTURE_H */
