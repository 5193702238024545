// SPDX-License-Identifier: GPL-2.0
/* On a patched kernel, the source of acquisitions. Its hook also begins each hold. */
#include "lib/unwind/caller.h"
#include "probe/acquire.h"
#include "probe/hold.h"
#include "sources/inner_calls.h"
#include "sources/patch/patch.h"

u32 lockcon_acquires_types(void)
{
	return LOCKCON_KERNEL_LOCK_TYPES;
}

struct hooked_call {
	unsigned long ip;	/* where the function that has the hook returns to */
	struct lockcon_frame from;
};

/* The hook is at @site, which is not known to be the lock's caller. */
static __always_inline unsigned long find_caller(unsigned long site, void *arg)
{
	const struct hooked_call *call = arg;

	/*
	 * If the lock function is inlined, @site is in a lock_hook_*() copy of it, and
	 * call->ip is the caller's caller. Then only unwinding finds the caller.
	 */
	if (!IS_ENABLED(CONFIG_ARCH_INLINE_SPIN_LOCK) &&
	    lockcon_is_known_caller(call->ip) && lockcon_is_locking_code(site))
		return call->ip;
	return lockcon_caller(&call->from).ip;
}

static __always_inline void count(unsigned int type, bool irq)
{
	lockcon_probe_count_acquire(irq, type);
	if (!irq)
		current->lockstat.acquires++;
}

static noinline unsigned long lock_hook_acquired_in_full(const void *lock, unsigned int flags,
							 unsigned long ip, unsigned long site)
{
	enum lockcon_type type = flags & LOCK_HOOK_TYPE_MASK;
	struct hooked_call call = { ip, LOCKCON_CALLING_FRAME };

	if (lockcon_is_inner_call(ip))
		return 0;
	/* As without the patch, an acquisition is any call that may block. */
	if (!(flags & LOCK_HOOK_TRY)) {
		count(type, !in_task());
		if (static_branch_unlikely(&lockcon_acquire_details))
			lockcon_probe_acquire(&call.from, (unsigned long)lock, type);
	}
	if (lockcon_timing_holds() && !(flags & LOCK_HOOK_FAILED))
		lockcon_probe_hold_begin((unsigned long)lock, type, site, find_caller, &call);
	return 0;
}

/* Every lock on the machine pays for this. Counting alone calls nothing, so needs no guard. */
static unsigned long lock_hook_on_acquired(const void *lock, unsigned int type, unsigned long ip)
{
	if (static_branch_unlikely(&lockcon_acquire_slow_path) || unlikely(!in_task()))
		return lock_hook_acquired_in_full(lock, type, ip, _RET_IP_);

	if (likely(type == LOCK_HOOK_SPINLOCK)) {
		if (!lockcon_is_inner_call(ip))
			count(LOCK_HOOK_SPINLOCK, false);
	} else if (likely(type <= LOCK_HOOK_TYPE_MASK)) {
		count(type, false);
	} else if (type & LOCK_HOOK_FAILED) {
		count(type & LOCK_HOOK_TYPE_MASK, false);
	}
	return 0;
}

struct lockcon_patch_hook lockcon_patch_acquired = { LOCK_HOOK_ACQUIRED, lock_hook_on_acquired };

static int acquires_attach(enum lockcon_source source)
{
	return lockcon_patch_get(&lockcon_patch_acquired);
}

static void acquires_detach(enum lockcon_source source)
{
	lockcon_patch_put(&lockcon_patch_acquired);
}

const struct lockcon_source_ops lockcon_acquires_source = {
	.init	= lockcon_patch_init,
	.attach	= acquires_attach,
	.detach	= acquires_detach,
};
