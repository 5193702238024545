// SPDX-License-Identifier: GPL-2.0
/* Checks who gets handles, and that a handle gives back its address and tells nothing of it. */
#include "interfaces/dev/handles.h"
#include "test.h"

#define KERNEL_TEXT	0xffffffff81000000
#define SAMPLES		2000

const char *shim_restricted_pointer = "ffffffffc0001000";
bool shim_capable;

static u64 random_u64(void)
{
	return (u64)random() << 33 ^ (u64)random() << 16 ^ random();
}

static void who_gets_handles(void)
{
	/* What "%pK" prints: an address, its hash, no hash yet, and under kptr_restrict=2. */
	static const char *const shown[] = {
		"ffffffffc0001000", "000000001234abc0", "(____ptrval____)", "0000000000000000",
	};

	for (int i = 0; i < 4; i++) {
		shim_restricted_pointer = shown[i];
		shim_capable = true;
		EXPECT(lockcon_must_hide(), i == 3);
		shim_capable = false;
		EXPECT(lockcon_must_hide(), true);
	}
}

static void round_trip(void)
{
	struct lockcon_key2 key = { .lock = KERNEL_TEXT, .caller = KERNEL_TEXT + 1 };

	lockcon_must_hide();
	for (int i = 0; i < SAMPLES; i++) {
		u64 address = i % 2 ? random_u64() : KERNEL_TEXT + i;
		u64 handle = lockcon_to_handle(true, address);
		u64 hash = lockcon_to_hash(true, address);

		/* Another reader opens the device. */
		lockcon_must_hide();
		EXPECT(lockcon_from_handle(true, handle), address);
		EXPECT(lockcon_to_hash(true, address), hash);
		EXPECT(handle != address && hash != address, true);
		EXPECT(lockcon_from_handle(true, hash) != address, true);

		EXPECT(lockcon_to_handle(false, address), address);
		EXPECT(lockcon_from_handle(false, address), address);
		EXPECT(lockcon_to_hash(false, address), address);
	}

	/* 0 means that there is no address. */
	EXPECT(lockcon_to_handle(true, 0) | lockcon_from_handle(true, 0), 0);
	EXPECT(lockcon_to_hash(true, 0), 0);

	lockcon_hide_key(true, &key);
	EXPECT(lockcon_from_handle(true, key.lock), KERNEL_TEXT);
	EXPECT(lockcon_from_handle(true, key.caller), KERNEL_TEXT + 1);
}

/* Flipping any bit of an address flips each bit of its handle about half of the time. */
static void avalanche(void)
{
	lockcon_must_hide();
	for (int from = 0; from < 64; from++) {
		unsigned int flips[64] = {};

		for (int i = 0; i < SAMPLES; i++) {
			u64 address = KERNEL_TEXT + below(BIT(24));
			u64 change = lockcon_to_handle(true, address) ^
				     lockcon_to_handle(true, address ^ BIT(from));

			for (int to = 0; to < 64; to++)
				flips[to] += change >> to & 1;
		}
		for (int to = 0; to < 64; to++)
			EXPECT(flips[to] > SAMPLES * 2 / 5 && flips[to] < SAMPLES * 3 / 5, true);
	}
}

/* The device asks lockcon_must_hide() at every open, and that is what chooses the key. */
static void has_key(void)
{
	u64 keyless = lockcon_to_handle(true, KERNEL_TEXT);

	lockcon_must_hide();
	EXPECT(lockcon_to_handle(true, KERNEL_TEXT) != keyless, true);
}

const struct test handle_tests[] = {
	{ "handles: it takes CAP_SYSLOG, and kptr_restrict below 2, to see addresses",
	  who_gets_handles, 1 },
	{ "handles: a handle gives back its address, and a hash does not", round_trip, 1 },
	{ "handles: the handles of neighbouring addresses are unrelated", avalanche, 1 },
	{ "handles: a key is chosen before the first handle is made", has_key, 1 },
	{}
};
