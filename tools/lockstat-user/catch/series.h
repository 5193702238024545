/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SERIES_H
#define LOCKSTAT_SERIES_H

#include "analysis/chain.h"

/**
 * struct series - one task's short waits at a limit, with no long pause between them
 * @hh: by the task's start
 * @wait: the latest of those, but from the start of the first
 * @time: their sum, as the samples estimate it
 * @chain: that of the latest
 */
struct series {
	UT_hash_handle hh;
	struct lockcon_sample wait;
	__u64 time;
	__u32 chain;
};

/* Is called whenever a series that is as long as the threshold has grown. */
typedef void series_fn(const struct series *series, void *context);

bool series_are_behind(const struct profile *profile, __u64 over);
void series_update(struct series **all, struct profile *profile, struct chains *chains, __u64 over,
		   series_fn *take, void *context);

#endif /* LOCKSTAT_SERIES_H */
