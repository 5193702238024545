/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_EVENTS_USAGE_H
#define LOCKCON_SINKS_EVENTS_USAGE_H

#include <linux/types.h>

/* These need the recursion guard, in a task. */
void lockcon_sample_usage(bool dirtied, dev_t device, u64 bytes);
void lockcon_sample_io_limit(dev_t device, u64 cgroup);

#endif /* LOCKCON_SINKS_EVENTS_USAGE_H */
