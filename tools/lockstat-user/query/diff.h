/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_DIFF_H
#define LOCKSTAT_DIFF_H

#include "query/pivot.h"

enum side {
	BEFORE,
	AFTER,
	NR_SIDES
};

/* Moves the lines out of the two @reports, which must not have been cut to a maximum length. */
struct table diff(struct report *reports, size_t max_lines);

#endif /* LOCKSTAT_DIFF_H */
