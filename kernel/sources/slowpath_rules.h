/* SPDX-License-Identifier: GPL-2.0 */
/* How the waits that no tracepoint reports are opened, with the patch or without it. */
#ifndef LOCKCON_SOURCES_SLOWPATH_RULES_H
#define LOCKCON_SOURCES_SLOWPATH_RULES_H

#include <linux/preempt.h>

#include "core/wait.h"

/*
 * The flags with which such a wait of @type begins. A silent wait begins by spinning.
 * percpu_down_write() is hooked whether or not it has any readers to wait for.
 */
static inline unsigned int lockcon_slowpath_flags(enum lockcon_type type)
{
	if (lockcon_is_grace(type))
		return 0;
	return type == LOCKCON_TYPE_PCPU_SEM_W ? LOCKCON_MAYBE_FREE : LOCKCON_SPINNING;
}

/* Outside interrupts, an rwlock's reader goes on to the tracepoint, which is cheaper to use. */
static inline bool lockcon_reaches_tracepoint(enum lockcon_type type)
{
	return type == LOCKCON_TYPE_RWLOCK_R && !in_interrupt();
}

#endif /* LOCKCON_SOURCES_SLOWPATH_RULES_H */
