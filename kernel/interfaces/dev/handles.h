/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_VEIL_H
#define LOCKCON_VEIL_H

#include <linux/lockcon.h>

bool lockcon_must_veil(void);

/* Each of these changes nothing unless @veiled. */
u64 lockcon_veil(bool veiled, u64 address);
u64 lockcon_veil_for_good(bool veiled, u64 address);
u64 lockcon_unveil(bool veiled, u64 handle);

static inline void lockcon_veil_key(bool veiled, struct lockcon_key *key)
{
	key->lock = lockcon_veil(veiled, key->lock);
	key->caller = lockcon_veil(veiled, key->caller);
}

#endif /* LOCKCON_VEIL_H */
