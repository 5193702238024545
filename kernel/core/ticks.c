// SPDX-License-Identifier: GPL-2.0
#include "core/ticks.h"

DEFINE_STATIC_KEY_FALSE(lockcon_ticks_are_cycles);
u32 lockcon_tick_length __read_mostly;

void lockcon_ticks_choose(void)
{
#ifdef CONFIG_X86_TSC
	if (tsc_khz && !check_tsc_unstable()) {
		lockcon_tick_length = div_u64((u64)NSEC_PER_MSEC << LOCKCON_TICK_SHIFT, tsc_khz);
		static_branch_enable(&lockcon_ticks_are_cycles);
		return;
	}
#endif
	lockcon_tick_length = 1 << LOCKCON_TICK_SHIFT;
	static_branch_disable(&lockcon_ticks_are_cycles);
}
