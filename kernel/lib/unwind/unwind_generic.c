// SPDX-License-Identifier: GPL-2.0
/* Walks the current stack with stack_trace_save(), on architectures other than x86. */
#include <linux/minmax.h>
#include <linux/stacktrace.h>
#include <linux/string.h>

#include "lib/unwind/frame_class.h"
#include "lib/unwind/unwind.h"

unsigned int lockcon_unwind_callers(const struct lockcon_frame *from, unsigned long *ips,
				    unsigned int depth)
{
	unsigned int nr = stack_trace_save(ips, depth + LOCKCON_STACK_SLACK, 0), i = 0;

	while (i < nr && ips[i] != from->ip && lockcon_is_caller(ips[i]))
		i++;
	while (i < nr && !lockcon_is_caller(ips[i]))
		i++;
	/* At a kprobe on a function's entry, the return address is in no frame record yet. */
	if (i == nr && lockcon_is_caller(from->ip)) {
		ips[0] = from->ip;
		return 1;
	}

	nr = min(nr - i, depth);
	memmove(ips, ips + i, nr * sizeof(*ips));
	return nr;
}

struct lockcon_frame lockcon_unwind_to_caller(const struct lockcon_frame *from)
{
	unsigned long ips[1 + LOCKCON_STACK_SLACK];

	if (lockcon_is_caller(from->ip))
		return *from;
	return (struct lockcon_frame){ .ip = lockcon_unwind_callers(from, ips, 1) ? ips[0] : 0 };
}
