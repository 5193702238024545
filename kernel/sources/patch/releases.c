// SPDX-License-Identifier: GPL-2.0
/* On a patched kernel, the source of holders. Its hook also ends each hold. */
#include "core/waiter_hash.h"
#include "probe/hold.h"
#include "probe/probe.h"
#include "sources/patch/patch.h"

static noinline void lock_hook_release_contended(unsigned long lock, enum lockcon_type type)
{
	lockcon_probe_release(&LOCKCON_CALLING_FRAME, lock, type);
}

static noinline void end_hold(unsigned long lock, enum lockcon_type type)
{
	lockcon_probe_hold_end(lock, type);
}

static unsigned long lock_hook_on_released(const void *lock, unsigned int type, unsigned long ip)
{
	if (lockcon_timing_holds())
		end_hold((unsigned long)lock, type);
	if (unlikely(atomic_read(lockcon_waiter_bucket((unsigned long)lock))))
		lock_hook_release_contended((unsigned long)lock, type);
	return 0;
}

struct lockcon_patch_hook lockcon_patch_released = { LOCK_HOOK_RELEASED, lock_hook_on_released };

static int releases_attach(enum lockcon_source source)
{
	return lockcon_patch_get(&lockcon_patch_released);
}

static void releases_detach(enum lockcon_source source)
{
	lockcon_patch_put(&lockcon_patch_released);
}

const struct lockcon_source_ops lockcon_releases_source = {
	.init	= lockcon_patch_init,
	.attach	= releases_attach,
	.detach	= releases_detach,
};
