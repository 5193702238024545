/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SPELLING_H
#define LOCKSTAT_SPELLING_H

#include <stddef.h>

size_t edit_distance(const char *a, const char *b);

#endif /* LOCKSTAT_SPELLING_H */
