/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for SipHash: a keyed hash that mixes well, and has no strength. */
#ifndef SHIM_SIPHASH_H
#define SHIM_SIPHASH_H

#define siphash_aligned_key_t		u64
#define siphash_key_is_zero(key)	(!*(key))
#define siphash_2u32(low, high, key)	siphash_2u64((u32)(low) | (u64)(high) << 32, 8, key)

static inline u64 siphash_2u64(u64 first, u64 second, const u64 *key)
{
	for (int i = 0; i < 4; i++) {
		first = (first ^ *key) * GOLDEN_RATIO_64 + second;
		first ^= first >> 29;
	}
	return first;
}

#endif /* SHIM_SIPHASH_H */
