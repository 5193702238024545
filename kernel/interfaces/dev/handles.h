/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_DEV_HANDLES_H
#define LOCKCON_INTERFACES_DEV_HANDLES_H

#include <linux/lockcon.h>

bool lockcon_must_hide(void);

/* Each of these changes nothing unless @hidden. */
u64 lockcon_to_handle(bool hidden, u64 address);
u64 lockcon_to_hash(bool hidden, u64 address);
u64 lockcon_from_handle(bool hidden, u64 handle);

static inline void lockcon_hide_key(bool hidden, struct lockcon_key *key)
{
	key->lock = lockcon_to_handle(hidden, key->lock);
	key->caller = lockcon_to_handle(hidden, key->caller);
}

#endif /* LOCKCON_INTERFACES_DEV_HANDLES_H */
