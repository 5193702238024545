/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TIMES_H
#define LOCKSTAT_TIMES_H

#include "model/profile.h"

/* The words of --since and --until; either may be NULL. */
struct period {
	const char *since;
	const char *until;
};

int period_check(const struct period *period);
int period_span(const struct period *period, __u64 now, struct span *span);

#endif /* LOCKSTAT_TIMES_H */
