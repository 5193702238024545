// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps kernel addresses from a reader who may not see them.
 *
 * Such a reader gets handles, and hands them back to have them named. A hash
 * could not be taken back, and an offset would keep the distances between
 * addresses. So a handle is the address encrypted, by a Feistel network over
 * SipHash, under a key that lasts as long as the module.
 */
#include <linux/capability.h>
#include <linux/kernel.h>
#include <linux/mutex.h>
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/string.h>
#include <linux/user_namespace.h>

#include "interfaces/dev/handles.h"

#define ROUNDS	6

static siphash_aligned_key_t secret;

/*
 * The key is chosen at first use, since the kernel has little entropy at boot.
 * get_random_once() would keep the module from being unloaded for a while.
 */
static void choose_secret(void)
{
	static DEFINE_MUTEX(secret_mutex);

	mutex_lock(&secret_mutex);
	if (siphash_key_is_zero(&secret))
		get_random_bytes(&secret, sizeof(secret));
	mutex_unlock(&secret_mutex);
}

/* Whether /proc/kallsyms could hide addresses from the current task. */
bool lockcon_must_hide(void)
{
	char shown[2 * sizeof(long) + 1];

	choose_secret();
	if (!ns_capable_noaudit(&init_user_ns, CAP_SYSLOG))
		return true;

	/* Modules cannot read kptr_restrict, but can see what it does. */
	snprintf(shown, sizeof(shown), "%pK", &secret);
	return !shown[strspn(shown, "0")];
}

/* With the rounds in reverse, this undoes itself. */
static u64 permute(u64 value, int first, int step)
{
	u32 left = upper_32_bits(value), right = lower_32_bits(value);
	int i;

	for (i = 0; i < ROUNDS; i++) {
		left ^= siphash_2u32(right, first + i * step, &secret);
		swap(left, right);
	}
	return (u64)right << 32 | left;
}

u64 lockcon_to_handle(bool hidden, u64 address)
{
	return hidden && address ? permute(address, 0, 1) : address;
}

/* A hash, which can be compared but stands for no address if it is handed back. */
u64 lockcon_to_hash(bool hidden, u64 address)
{
	return hidden && address ? siphash_2u64(address, 0, &secret) : address;
}

u64 lockcon_from_handle(bool hidden, u64 handle)
{
	return hidden && handle ? permute(handle, ROUNDS - 1, -1) : handle;
}
