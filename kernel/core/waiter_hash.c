// SPDX-License-Identifier: GPL-2.0
/* Counts the waiters of each lock by its hash; see waiter_hash.h. */
#include <linux/string.h>

#include "core/waiter_hash.h"

atomic_t lockcon_waiter_hash[1 << LOCKCON_WAITER_HASH_BITS];

/* No probe may be running. */
void lockcon_waiter_hash_clear(void)
{
	memset(lockcon_waiter_hash, 0, sizeof(lockcon_waiter_hash));
}
