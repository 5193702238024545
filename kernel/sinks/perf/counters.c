// SPDX-License-Identifier: GPL-2.0
/* Free-running per-CPU totals, which stand in for a PMU's hardware counters. */
#include <linux/bitops.h>

#include "sinks/perf/counters.h"

DEFINE_PER_CPU(struct lockcon_counters, lockcon_counters);

/* This CPU's total for the types whose bits are set in @types. */
u64 lockcon_counters_read(enum lockcon_counter counter, unsigned long types, bool with_irqs)
{
	unsigned int type;
	u64 sum = 0;

	for_each_set_bit(type, &types, LOCKCON_NR_TYPES) {
		sum += this_cpu_read(lockcon_counters.count[counter][0][type]);
		if (with_irqs)
			sum += this_cpu_read(lockcon_counters.count[counter][1][type]);
	}
	return sum;
}
