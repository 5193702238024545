/* SPDX-License-Identifier: GPL-2.0 */
/* The always-on counts of the waits that were longer than 1 ms, 10 ms, 100 ms, 1 s and 10 s. */
#ifndef LOCKSTAT_LONG_WAITS_H
#define LOCKSTAT_LONG_WAITS_H

#include <linux/lockcon.h>

#include "model/names.h"

#define NR_THRESHOLDS 5

/* One length in nanoseconds, as the text format writes it, and as a Prometheus label. */
struct threshold {
	__u64 length;
	const char *text;
	const char *seconds;
};

extern const struct threshold thresholds[NR_THRESHOLDS];

/**
 * struct long_waits - the long waits of the whole machine
 * @over: for each type and threshold, how many finished waits were longer
 * @measured: a bit for each type that has such counts; 0 if the stats file has none
 */
struct long_waits {
	__u64 over[LOCKCON_NR_TYPES][NR_THRESHOLDS];
	__u32 measured;
};

__u32 long_waits_types(const struct long_waits *waits, enum wait_class class);
__u64 long_waits_sum(const struct long_waits *waits, __u32 types, unsigned int threshold);

#endif /* LOCKSTAT_LONG_WAITS_H */
