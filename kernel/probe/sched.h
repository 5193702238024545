/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources call for the scheduler's events, and for others that only the sampler wants. */
#ifndef LOCKCON_PROBE_SCHED_H
#define LOCKCON_PROBE_SCHED_H

#include "sinks/sampler/sampler.h"
#include "sinks/sampler/switches.h"

/* @from is as in probe.h. */
void lockcon_probe_switch(struct task_struct *next, unsigned int prev_state);
void lockcon_probe_waking(const struct lockcon_frame *from, struct task_struct *task);
void lockcon_probe_throttle(unsigned long group, unsigned int cpu, bool throttled);
void lockcon_probe_io_done(dev_t device);
void lockcon_probe_usage(bool dirtied, dev_t device, u64 bytes);
void lockcon_probe_io_limit(dev_t device, u64 cgroup);
void lockcon_probe_rtnl_try(const struct lockcon_frame *from, bool fails);
void lockcon_probe_rtnl_release(const struct lockcon_frame *from);

#endif /* LOCKCON_PROBE_SCHED_H */
