/* SPDX-License-Identifier: GPL-2.0 */
/* What the PMU's event_init() has stored in a perf event. */
#ifndef LOCKCON_SINKS_PERF_EVENT_H
#define LOCKCON_SINKS_PERF_EVENT_H

#include <linux/lockcon.h>
#include <linux/perf_event.h>

#include "sinks/perf/counters.h"

static inline enum lockcon_counter lockcon_event_counter(const struct perf_event *event)
{
	return event->hw.idx;
}

/* The types that @event counts, a bit for each. */
static inline unsigned long lockcon_event_types(const struct perf_event *event)
{
	return event->hw.config;
}

/* An interrupt belongs to its CPU, and not to the task or cgroup that it lands on. */
static inline bool lockcon_event_has_irqs(const struct perf_event *event)
{
#ifdef CONFIG_CGROUP_PERF
	if (event->cgrp)
		return false;
#endif
	return !(event->attach_state & PERF_ATTACH_TASK);
}

#endif /* LOCKCON_SINKS_PERF_EVENT_H */
