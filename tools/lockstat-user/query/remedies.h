/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_REMEDIES_H
#define LOCKSTAT_REMEDIES_H

#include "query/pivot.h"

/* What usually helps against a well-known stall. Programs may rely on @name. */
struct remedy {
	const char *name;
	const char *parts[3];
};

char *remedy_text(const struct remedy *remedy);

/* Each returns NULL unless the stall matches one of the well-known ones; see remedies.c. */
const struct remedy *remedy_for_chain(const struct catalog *catalog, __u32 chain);
const struct remedy *remedy_for_rows(const struct catalog *catalog, const UT_array *rows);

#endif /* LOCKSTAT_REMEDIES_H */
