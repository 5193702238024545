// SPDX-License-Identifier: GPL-2.0
/* One counter for each way to drop an event. They are never reset. */
#include <linux/cpumask.h>

#include "core/loss.h"

DEFINE_PER_CPU(struct lockcon_losses, lockcon_losses);

/* Sums the counters of all CPUs. lockcon_sources_read_losses() adds the one that kprobes keep. */
void lockcon_losses_read(struct lockcon_losses *sum)
{
	int cpu, i;

	*sum = (struct lockcon_losses){};
	for_each_possible_cpu(cpu)
		for (i = 0; i < LOCKCON_NR_LOSSES; i++)
			sum->count[i] += READ_ONCE(per_cpu(lockcon_losses, cpu).count[i]);
}
