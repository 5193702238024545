/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_PERF_SAMPLE_H
#define LOCKCON_SINKS_PERF_SAMPLE_H

#include <linux/lockcon.h>
#include <linux/percpu.h>

#include "lib/unwind/frame.h"
#include "sinks/perf/counters.h"

struct perf_event;

/* The sampling events that are scheduled on this CPU. */
DECLARE_PER_CPU(struct perf_event *, lockcon_samplers);

static inline bool lockcon_sampling(void)
{
	return unlikely(this_cpu_read(lockcon_samplers));
}

void lockcon_sample(enum lockcon_counter counter, bool irq, enum lockcon_type type, u64 amount,
		    const struct lockcon_frame *from);

void lockcon_sample_init(struct perf_event *event);
void lockcon_sample_add(struct perf_event *event);
void lockcon_sample_del(struct perf_event *event);

#endif /* LOCKCON_SINKS_PERF_SAMPLE_H */
