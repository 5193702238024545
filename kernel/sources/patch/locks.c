// SPDX-License-Identifier: GPL-2.0
/*
 * On a patched kernel, the sources of acquisitions, holders and hold times.
 *
 * The functions named lock_hook_* count as locking code, so that a search for the
 * caller may start in them.
 */
#include "core/held_locks.h"
#include "core/waiter_hash.h"
#include "probe/guard.h"
#include "probe/probe.h"
#include "sinks/perf/counters.h"
#include "sinks/recording/recording.h"
#include "sources/inner_calls.h"
#include "sources/patch/patch.h"
#include "sources/source.h"

u32 lockcon_acquires_types(void)
{
	u32 rt = BIT(LOCKCON_TYPE_RWLOCK_RT_R) | BIT(LOCKCON_TYPE_RWLOCK_RT_W);
	u32 not_rt = GENMASK(LOCKCON_TYPE_RWSEM_W, LOCKCON_TYPE_RWLOCK_R);
	u32 all = GENMASK(LOCKCON_TYPE_RWLOCK_RT_W, 0);

	return all & ~(IS_ENABLED(CONFIG_PREEMPT_RT) ? not_rt : rt);
}

/* The hook is at @site, in a function that returns to @ip. Either may be the caller. */
static unsigned long caller_of(unsigned long site, unsigned long ip,
			       const struct lockcon_frame *from)
{
	if (lockcon_is_known_caller(site))
		return site;
	/* Behind an inlined lock function, @site is its twin and @ip is one too far. */
	if (!IS_ENABLED(CONFIG_ARCH_INLINE_SPIN_LOCK) &&
	    lockcon_is_known_caller(ip) && lockcon_is_locking_code(site))
		return ip;
	return lockcon_caller(from).ip;
}

static void begin_hold(unsigned long lock, enum lockcon_type type, unsigned long site,
		       unsigned long ip, const struct lockcon_frame *from)
{
	enum lockcon_context context;
	struct lockcon_hold *hold;

	if (!lockcon_enter(&context))
		return;
	/* Only here can its tables be relied on. */
	hold = lockcon_timing_holds() ? lockcon_held_claim(context, lock, type, false) : NULL;
	if (hold) {
		hold->caller = caller_of(site, ip, from);
		WRITE_ONCE(hold->start, lockcon_ticks());
	}
	lockcon_leave(context);
}

static __always_inline void count(unsigned int type, bool irq)
{
	lockcon_count(LOCKCON_COUNTER_ACQUIRES, irq, type, 1);
	if (!irq)
		current->lockstat.acquires++;
}

static noinline unsigned long lock_hook_acquired_in_full(const void *lock, unsigned int flags,
							 unsigned long ip, unsigned long site)
{
	enum lockcon_type type = flags & LOCK_HOOK_TYPE_MASK;
	struct lockcon_frame from = LOCKCON_CALLING_FRAME;

	if (lockcon_is_inner_call(ip))
		return 0;
	/* As without the patch, an acquisition is any call that may block. */
	if (!(flags & LOCK_HOOK_TRY)) {
		count(type, !in_task());
		/* Timing holds is one of that key's users. */
		if (static_key_count(&lockcon_acquire_details.key) > lockcon_timing_holds())
			lockcon_probe_acquire(&from, (unsigned long)lock, type);
	}
	if (lockcon_timing_holds() && !(flags & LOCK_HOOK_FAILED))
		begin_hold((unsigned long)lock, type, site, ip, &from);
	return 0;
}

/* Every lock on the machine pays for this. Counting alone calls nothing, so needs no guard. */
static unsigned long lock_hook_on_acquired(const void *lock, unsigned int type, unsigned long ip)
{
	if (static_branch_unlikely(&lockcon_acquire_details) || unlikely(!in_task()))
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

static noinline void lock_hook_release_marked(unsigned long lock, enum lockcon_type type)
{
	lockcon_probe_release(&LOCKCON_CALLING_FRAME, lock, type);
}

static noinline void end_hold(unsigned long lock, enum lockcon_type type)
{
	enum lockcon_context context;
	struct lockcon_taken taken = {};

	if (!lockcon_enter(&context))
		return;
	if (lockcon_timing_holds())
		taken = lockcon_held_take(context, lock, type);
	if (taken.start && lockcon_rcu_usable())
		lockcon_recordings_add_hold(context, lock, type, &taken);
	lockcon_leave(context);
}

static unsigned long lock_hook_on_released(const void *lock, unsigned int type, unsigned long ip)
{
	if (lockcon_timing_holds())
		end_hold((unsigned long)lock, type);
	if (unlikely(atomic_read(lockcon_waiter_bucket((unsigned long)lock))))
		lock_hook_release_marked((unsigned long)lock, type);
	return 0;
}

static struct lockcon_patch_hook acquired = { LOCK_HOOK_ACQUIRED, lock_hook_on_acquired };
static struct lockcon_patch_hook released = { LOCK_HOOK_RELEASED, lock_hook_on_released };

static int locks_init(enum lockcon_source source)
{
	return LOCKCON_AVAILABLE;
}

static int one_hook_attach(enum lockcon_source source)
{
	return lockcon_patch_get(source == LOCKCON_SOURCE_ACQUIRES ? &acquired : &released);
}

static void one_hook_detach(enum lockcon_source source)
{
	lockcon_patch_put(source == LOCKCON_SOURCE_ACQUIRES ? &acquired : &released);
}

const struct lockcon_source_ops lockcon_acquires_source = {
	.init	= locks_init,
	.attach	= one_hook_attach,
	.detach	= one_hook_detach,
};

const struct lockcon_source_ops lockcon_releases_source = {
	.init	= locks_init,
	.attach	= one_hook_attach,
	.detach	= one_hook_detach,
};

/* Releases first, so that no hold begins whose end would go unseen. */
static int holds_attach(enum lockcon_source source)
{
	int err = lockcon_patch_get(&released);

	if (err)
		return err;
	err = lockcon_patch_get(&acquired);
	if (err)
		goto put_released;
	static_branch_inc(&lockcon_acquire_details);
	err = lockcon_held_start();
	if (err)
		goto put_acquired;
	return 0;

put_acquired:
	static_branch_dec(&lockcon_acquire_details);
	lockcon_patch_put(&acquired);
put_released:
	lockcon_patch_put(&released);
	return err;
}

static void holds_detach(enum lockcon_source source)
{
	lockcon_held_stop();
	static_branch_dec(&lockcon_acquire_details);
	lockcon_patch_put(&acquired);
	lockcon_patch_put(&released);
}

const struct lockcon_source_ops lockcon_holds_source = {
	.init	= locks_init,
	.attach	= holds_attach,
	.detach	= holds_detach,
};
