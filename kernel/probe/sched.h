/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources call for the scheduler's events, and for others that explain a stall. */
#ifndef LOCKCON_PROBE_SCHED_H
#define LOCKCON_PROBE_SCHED_H

#include <linux/lockcon.h>

#include "core/task_state.h"
#include "sinks/stalls/switches.h"
#include "sinks/watch/sleepers.h"

/* A queue stands for a CPU and a scheduling group. @from is as in probe.h. */
void lockcon_probe_switch(const struct lockcon_frame *from, const struct lockcon_switch *event);
void lockcon_probe_wakeup(struct task_struct *task, u64 queue);
void lockcon_probe_queue(enum lockcon_what what, u64 queue);
void lockcon_probe_waking(const struct lockcon_frame *from, struct task_struct *task);
void lockcon_probe_io_done(dev_t device);
void lockcon_probe_tick(unsigned long ip);
void lockcon_probe_rtnl_try(const struct lockcon_frame *from, bool fails);
void lockcon_probe_rtnl_release(const struct lockcon_frame *from);

/* If this is false, then no watch needs to hear that @task is woken, or is switched to. */
static __always_inline bool lockcon_probe_watches(const struct task_struct *task)
{
	return unlikely(lockcon_may_be_sleeper(task));
}

void lockcon_probe_watched_switch(struct task_struct *next, unsigned int prev_state);
void lockcon_probe_watched_waking(const struct lockcon_frame *from, struct task_struct *task);

#endif /* LOCKCON_PROBE_SCHED_H */
