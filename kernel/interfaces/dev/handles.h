/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_DEV_HANDLES_H
#define LOCKCON_INTERFACES_DEV_HANDLES_H

#include "lib/store/key_fields.h"

bool lockcon_must_hide(void);

/* Each of these changes nothing unless @hidden. */
u64 lockcon_to_handle(bool hidden, u64 address);
u64 lockcon_to_hash(bool hidden, u64 address);
u64 lockcon_from_handle(bool hidden, u64 handle);

static inline void lockcon_hide_key(bool hidden, struct lockcon_key2 *key)
{
#define __LOCKCON_HIDE(flag, member, value, weight, is_address) \
	key->member = (is_address) ? lockcon_to_handle(hidden, key->member) : key->member;
	LOCKCON_KEY_FIELDS(__LOCKCON_HIDE)
}

#endif /* LOCKCON_INTERFACES_DEV_HANDLES_H */
