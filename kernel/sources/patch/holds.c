// SPDX-License-Identifier: GPL-2.0
/* On a patched kernel, the source of hold times. It uses the hooks of acquires.c and releases.c. */
#include "core/held_locks.h"
#include "probe/acquire.h"
#include "sources/patch/patch.h"

/* Releases first, so that no hold begins whose end would go unseen. */
static int holds_attach(enum lockcon_source source)
{
	int err = lockcon_patch_get(&lockcon_patch_released);

	if (err)
		return err;
	err = lockcon_patch_get(&lockcon_patch_acquired);
	if (err)
		goto put_released;
	static_branch_inc(&lockcon_acquire_slow_path);
	err = lockcon_held_start();
	if (err)
		goto put_acquired;
	return 0;

put_acquired:
	static_branch_dec(&lockcon_acquire_slow_path);
	lockcon_patch_put(&lockcon_patch_acquired);
put_released:
	lockcon_patch_put(&lockcon_patch_released);
	return err;
}

static void holds_detach(enum lockcon_source source)
{
	lockcon_held_stop();
	static_branch_dec(&lockcon_acquire_slow_path);
	lockcon_patch_put(&lockcon_patch_acquired);
	lockcon_patch_put(&lockcon_patch_released);
}

const struct lockcon_source_ops lockcon_holds_source = {
	.init	= lockcon_patch_init,
	.attach	= holds_attach,
	.detach	= holds_detach,
};
