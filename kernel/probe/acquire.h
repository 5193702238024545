/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources call for an acquisition. Safe in any context. */
#ifndef LOCKCON_PROBE_ACQUIRE_H
#define LOCKCON_PROBE_ACQUIRE_H

#include <linux/jump_label.h>

#include "lib/unwind/frame.h"
#include "sinks/perf/counters.h"

/* On while any sink wants lockcon_probe_acquire() to be called. */
DECLARE_STATIC_KEY_FALSE(lockcon_acquire_details);
/* On then too, and while the patch's hook times holds, so that the hook tests only one key. */
DECLARE_STATIC_KEY_FALSE(lockcon_acquire_slow_path);

void lockcon_acquire_details_get(void);
void lockcon_acquire_details_put(void);

/* Every lock on the machine pays for this. It calls nothing, so it needs no recursion guard. */
static __always_inline void lockcon_probe_count_acquire(bool irq, unsigned long type)
{
	lockcon_count(LOCKCON_COUNTER_ACQUIRES, irq, type, 1);
}

void lockcon_probe_acquire(const struct lockcon_frame *from, unsigned long lock,
			   enum lockcon_type type);

#endif /* LOCKCON_PROBE_ACQUIRE_H */
