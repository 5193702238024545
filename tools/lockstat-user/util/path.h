/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PATH_H
#define LOCKSTAT_PATH_H

#include <stdbool.h>
#include <string.h>

/* Whether @path is the folder in the first @length bytes of @folder, or is below that folder. */
static inline bool is_at_or_below(const char *path, const char *folder, size_t length)
{
	return !strncmp(path, folder, length) && strchr("/", path[length]);
}

#endif /* LOCKSTAT_PATH_H */
