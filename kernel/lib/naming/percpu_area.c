// SPDX-License-Identifier: GPL-2.0
/* Finds the CPU that a per-CPU address belongs to. The kernel exports nothing for that. */
#include <linux/cpumask.h>
#include <linux/percpu.h>
#include <linux/sizes.h>
#include <asm/sections.h>

#include "core/loss.h"
#include "lib/naming/percpu_area.h"

#define MAX_PERCPU_SIZE	SZ_4M

/* An address just past @cpu's static variables. The area reserved for modules follows them. */
static unsigned long end_of_variables(int cpu)
{
#ifdef MODULE
	return (unsigned long)per_cpu_ptr(&lockcon_losses, cpu) + PERCPU_MODULE_RESERVE;
#else
	return (unsigned long)__per_cpu_end + per_cpu_offset(cpu) + PERCPU_MODULE_RESERVE;
#endif
}

/* The CPU whose static variables @address could be among, or -1. */
int lockcon_cpu_of(unsigned long address)
{
	unsigned long nearest = MAX_PERCPU_SIZE;
	int cpu, found = -1;

	for_each_possible_cpu(cpu) {
		unsigned long end = end_of_variables(cpu);

		if (end - address < nearest) {
			nearest = end - address;
			found = cpu;
		}
	}
	return found;
}
