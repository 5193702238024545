/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_PERF_COUNTERS_H
#define LOCKCON_SINKS_PERF_COUNTERS_H

#include <linux/lockcon.h>
#include <linux/percpu.h>

enum lockcon_counter {
	LOCKCON_COUNTER_ACQUIRES,
	LOCKCON_COUNTER_WAITS,
	LOCKCON_COUNTER_WAIT_TIME,
	LOCKCON_NR_COUNTERS
};

/* By counter, by task or interrupt, and by type. The last type is "unknown". */
struct lockcon_counters {
	u64 count[LOCKCON_NR_COUNTERS][2][LOCKCON_NR_TYPES + 1];
};

DECLARE_PER_CPU(struct lockcon_counters, lockcon_counters);

static __always_inline void lockcon_count(enum lockcon_counter counter, bool irq,
					  unsigned long type, u64 amount)
{
	/*
	 * A branch is cheaper than a third index. A subscript for @type would cost
	 * ten instructions more with UBSAN_BOUNDS, which distributions set.
	 */
	if (likely(!irq))
		this_cpu_add(*(lockcon_counters.count[counter][0] + type), amount);
	else
		this_cpu_add(*(lockcon_counters.count[counter][1] + type), amount);
}

u64 lockcon_counters_read(enum lockcon_counter counter, unsigned long types, bool with_irqs);

#endif /* LOCKCON_SINKS_PERF_COUNTERS_H */
