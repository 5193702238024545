/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_FULL_NAMES_H
#define LOCKSTAT_FULL_NAMES_H

#include "symbols/evidence.h"

/* The uses from @first to @end are those of @lock. */
char *find_full_name(struct namer *namer, const struct lock *lock, const struct use *first,
		     const struct use *end);

#endif /* LOCKSTAT_FULL_NAMES_H */
