/* SPDX-License-Identifier: GPL-2.0 */
/* A wait, as the tracker keeps it and as the sinks receive it. */
#ifndef LOCKCON_CORE_WAIT_H
#define LOCKCON_CORE_WAIT_H

#include <linux/bits.h>
#include <linux/ktime.h>
#include <linux/lockcon.h>
#include <linux/types.h>

#include "core/types.h"

/**
 * struct lockcon_wait - one wait
 * @start: when it began; 0 in a nest's entry that is not in use
 * @lock: the address waited on
 * @caller: who asked for the lock, or 0 if no sink has wanted to know
 * @time: its length less that of the waits inside it, once it has ended
 * @spin: the part of @time that was spent spinning, once it has ended
 * @stack: the depot's id for the waiter's stack, or 0 likewise
 * @sleeps: how often the task had slept, apart from the waits inside this one
 * @pid: the task that was running
 * @cpu: where
 * @type: an enum lockcon_type
 * @context: an enum lockcon_context
 * @flags: LOCKCON_SPINNING and the flags that follow it
 * @hook: with LOCKCON_CALLED, the index of the hook that opened it
 * @queued: a bit for the index of each recording in whose queue for the lock it is
 * @sp: with LOCKCON_CALLED, the low half of the stack pointer then
 */
struct lockcon_wait {
	u64 start;
	unsigned long lock;
	unsigned long caller;
	u64 time;
	u64 spin;
	u32 stack;
	u32 sleeps;
	pid_t pid;
	u16 cpu;
	u8 type;
	u8 context;
	u8 flags;
	u8 hook;
	u16 queued;
	u32 sp;
};

/* What a source knows of a wait as it begins or ends. */
#define LOCKCON_SPINNING	BIT(0)	/* it is spinning now */
#define LOCKCON_HOOKED		BIT(1)	/* a hook opened it, and only that one's return closes it */
#define LOCKCON_MAYBE_FREE		BIT(2)	/* it is a wait only if the task sleeps */
#define LOCKCON_FAILED		BIT(3)	/* it ended without the lock */
/* What is found out later. */
#define LOCKCON_FOLDED		BIT(4)	/* it is for a part of the enclosing wait's lock */
#define LOCKCON_FIRST		BIT(5)	/* the always-on counters had seen no wait for its lock */
#define LOCKCON_IN_HASH		BIT(6)	/* it is counted in the waiter hash */
#define LOCKCON_CALLED		BIT(7)	/* it is HOOKED by way of exit_probes.c */

/* A wait can end on another CPU than it began on, or run in an NMI. */
static inline u64 lockcon_now(void)
{
	return ktime_get_mono_fast_ns();
}

/* That clock can step back by a few nanoseconds while it is being updated. */
static inline u64 lockcon_elapsed(u64 from, u64 to)
{
	return (s64)(to - from) > 0 ? to - from : 0;
}

#endif /* LOCKCON_CORE_WAIT_H */
