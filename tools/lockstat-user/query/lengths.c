// SPDX-License-Identifier: GPL-2.0
#include "query/lengths.h"
#include "util/memory.h"

/* Uses the nearest-rank method, interpolating linearly from a class's wait_min to its wait_max. */
__u64 percentile(const struct lockcon_counts *classes, size_t nr, unsigned int percent)
{
	__u64 all = 0, before;

	for (size_t i = 0; i < nr; i++)
		all += classes[i].contended;
	before = all - scaled(all, 100 - percent, 100) - 1;

	for (const struct lockcon_counts *class = classes; class < classes + nr; class++) {
		if (before < class->contended)
			return class->wait_min + scaled(class->wait_max - class->wait_min, before,
							class->contended - 1 ?: 1);
		before -= class->contended;
	}
	return 0;
}

/* The caller frees it. */
__u64 *histogram_of(const struct lockcon_counts *classes, size_t nr)
{
	__u64 *bins = zalloc(NR_BINS * sizeof(*bins));

	for (size_t i = 0; i < nr; i++) {
		unsigned int bin = NR_BINS - 1 - __builtin_clzll(classes[i].wait_max | 1);

		bins[bin] += classes[i].contended;
	}
	return bins;
}
