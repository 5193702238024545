/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The clock that is read on every lock and unlock, or task switch. It is the
 * processor's own counter if the kernel trusts that, at a tenth of the cost of
 * lockcon_now(). Only differences between its readings mean anything.
 */
#ifndef LOCKCON_CORE_TICKS_H
#define LOCKCON_CORE_TICKS_H

#include <linux/jump_label.h>
#include <linux/math64.h>
#include <linux/timex.h>

#include "core/wait.h"

#define LOCKCON_TICK_SHIFT	24

DECLARE_STATIC_KEY_FALSE(lockcon_ticks_are_cycles);
extern u32 lockcon_tick_length;

static __always_inline u64 lockcon_ticks(void)
{
#ifdef CONFIG_X86_TSC
	if (static_branch_likely(&lockcon_ticks_are_cycles))
		return rdtsc();
#endif
	return lockcon_now();
}

static __always_inline u64 lockcon_ticks_to_ns(u64 ticks)
{
	return mul_u64_u32_shr(ticks, lockcon_tick_length, LOCKCON_TICK_SHIFT);
}

static inline u64 lockcon_ns_to_ticks(u64 ns)
{
	return mul_u64_u32_div(ns, BIT(LOCKCON_TICK_SHIFT), lockcon_tick_length);
}

/* Chooses the clock. No hold may be being timed. The sampler bounds its own differences. */
void lockcon_ticks_choose(void);

#endif /* LOCKCON_CORE_TICKS_H */
