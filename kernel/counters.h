/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_COUNTERS_H
#define LOCKCON_COUNTERS_H

#include <linux/lockcon.h>
#include <linux/percpu.h>

/* By event, by task or interrupt, and by type. The last type is "unknown". */
struct lockcon_counters {
	u64 count[LOCKCON_NR_EVENTS][2][LOCKCON_NR_TYPES + 1];
};

DECLARE_PER_CPU(struct lockcon_counters, lockcon_counters);

static __always_inline void lockcon_count(enum lockcon_event event, bool irq,
					  unsigned long type, u64 amount)
{
	/* A branch is cheaper than a third index. */
	if (likely(!irq))
		this_cpu_add(lockcon_counters.count[event][0][type], amount);
	else
		this_cpu_add(lockcon_counters.count[event][1][type], amount);
}

u64 lockcon_counters_read(enum lockcon_event event, unsigned long types, bool with_irqs);

#endif /* LOCKCON_COUNTERS_H */
