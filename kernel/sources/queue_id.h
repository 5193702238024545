/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SOURCES_QUEUE_ID_H
#define LOCKCON_SOURCES_QUEUE_ID_H

#include <linux/types.h>

/*
 * Identifies the run queue of the task group @group on @cpu. Only the scheduler can look
 * inside a task group, but the group's address tells it from the others.
 */
static inline u64 lockcon_queue_id(const void *group, unsigned int cpu)
{
	return (unsigned long)group ^ (u64)cpu << 48;
}

#endif /* LOCKCON_SOURCES_QUEUE_ID_H */
