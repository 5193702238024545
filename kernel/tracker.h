/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_TRACKER_H
#define LOCKCON_TRACKER_H

#include <asm/barrier.h>

#include "wait.h"

/* Changes whenever the tracker forgets its waits, and is 0 while it is stopped. */
extern unsigned int lockcon_tracker_epoch;

/* For the probe path: preemption is off and @context's recursion guard is held. */
struct lockcon_wait *lockcon_tracker_begin(enum lockcon_context context, unsigned long lock,
					   enum lockcon_type type, unsigned int how);
u64 lockcon_tracker_end(enum lockcon_context context, unsigned long lock, unsigned int how,
			struct lockcon_wait *ended);

typedef void lockcon_waiting_fn(const struct lockcon_wait *wait, const struct lockcon_wait *frame,
				void *arg);
void lockcon_tracker_for_each(lockcon_waiting_fn *fn, void *arg);

/* Whether the wait that began at @start is still in @frame, after all that was read before. */
static inline bool lockcon_still_waiting(const struct lockcon_wait *frame, u64 start)
{
	/* Pairs with pop(). */
	smp_rmb();
	return READ_ONCE(frame->start) == start;
}

void lockcon_tracker_start(void);
void lockcon_tracker_stop(void);
int lockcon_tracker_init(void);
void lockcon_tracker_exit(void);

#endif /* LOCKCON_TRACKER_H */
