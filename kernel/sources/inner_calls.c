// SPDX-License-Identifier: GPL-2.0
/*
 * mutex_lock_io() calls mutex_lock(), and every semaphore operation takes a
 * spinlock. Those calls are part of an acquisition, and not another one. The
 * functions that make them are linked side by side, with only locking code
 * between them, so one comparison rules them all out.
 */
#include <linux/mutex.h>
#include <linux/semaphore.h>

#include "lib/naming/symbol.h"
#include "sources/inner_calls.h"

unsigned long lockcon_inner_start __ro_after_init;
unsigned long lockcon_inner_size __ro_after_init;

void __init lockcon_inner_init(void)
{
	const void * const callers[] = {
#if !defined(CONFIG_DEBUG_LOCK_ALLOC) && !defined(LOCKCON_USE_PATCH)
		mutex_lock_io,
#endif
		down, down_interruptible, down_killable, down_timeout, down_trylock, up,
	};
	unsigned long start = ULONG_MAX, end = 0;
	struct lockcon_ksym sym;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(callers); i++) {
		unsigned long address = (unsigned long)callers[i];

		if (lockcon_symbol_find(address, &sym)) {
			start = min(start, address);
			end = max(end, address + sym.size);
		}
	}
	lockcon_inner_start = start;
	lockcon_inner_size = end > start ? end - start : 0;
}
