// SPDX-License-Identifier: GPL-2.0
/* The source of waits: the lock:contention_begin and contention_end tracepoints. */
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <trace/events/lock.h>

#include "core/loss.h"
#include "core/tracker.h"
#include "probe/probe.h"
#include "sources/source.h"
#include "sources/tracepoints.h"

/* What the tracepoint's flags mean. */
#define MEANS(name, flags) { true, LOCKCON_TYPE_##name, flags }

static const struct meaning {
	bool known;
	u8 type;
	u16 flags;
} meanings[2 * LCB_F_MUTEX] = {
	[LCB_F_SPIN]			= MEANS(SPINLOCK, LOCKCON_SPINNING),
	[LCB_F_SPIN | LCB_F_READ]	= MEANS(RWLOCK_R, LOCKCON_SPINNING),
	[LCB_F_SPIN | LCB_F_WRITE]	= MEANS(RWLOCK_W, LOCKCON_SPINNING),
	[LCB_F_MUTEX | LCB_F_SPIN]	= MEANS(MUTEX, LOCKCON_SPINNING),
	[LCB_F_MUTEX]			= MEANS(MUTEX, 0),
	[LCB_F_READ]			= MEANS(RWSEM_R, 0),
	[LCB_F_WRITE]			= MEANS(RWSEM_W, 0),
	[0]				= MEANS(SEMAPHORE, 0),
	[LCB_F_PERCPU | LCB_F_READ]	= MEANS(PCPU_SEM_R, 0),
	/* 6.1 reports every one of these. */
	[LCB_F_PERCPU | LCB_F_WRITE]	= MEANS(PCPU_SEM_W, LOCKCON_MAYBE_FREE),
	[LCB_F_RT]			= MEANS(RT_MUTEX, 0),
	[LCB_F_RT | LCB_F_READ]		= MEANS(RWLOCK_RT_R, 0),
	[LCB_F_RT | LCB_F_WRITE]	= MEANS(RWLOCK_RT_W, 0),
};

static void on_begin(void *unused, void *lock, unsigned int flags)
{
	struct meaning is;

	if (unlikely(flags >= ARRAY_SIZE(meanings) || !meanings[flags].known)) {
		lockcon_lose(LOCKCON_LOSS_UNKNOWN_TYPE);
		return;
	}
	is = meanings[flags];
	/* Lockdep's mutexes report every acquisition. */
	if (IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC) && is.type == LOCKCON_TYPE_MUTEX &&
	    !mutex_is_locked((struct mutex *)lock))
		is.flags |= LOCKCON_MAYBE_FREE;
	lockcon_probe_begin(&LOCKCON_CALLING_FRAME, (unsigned long)lock, is.type, is.flags);
}

static void on_end(void *unused, void *lock, int ret)
{
	lockcon_probe_end(&LOCKCON_CALLING_FRAME, (unsigned long)lock, ret ? LOCKCON_FAILED : 0);
}

/* Ends first, so that no wait is opened whose end would go unseen. */
static struct lockcon_tracepoint tracepoints[] = {
	{ "contention_end", on_end },
	{ "contention_begin", on_begin },
	{}
};

static arch_spinlock_t trial_lock = __ARCH_SPIN_LOCK_UNLOCKED;
static bool traces_spinlocks;	/* written only at load */

static void on_trial(void *unused, void *lock, unsigned int flags)
{
	if (lock == &trial_lock)
		traces_spinlocks = true;
}

/*
 * An x86 guest without paravirtual spinlocks spins in virt_spin_lock(), which has no tracepoint.
 * The key that selects it is not exported. So enter the slow path as a waiter that has seen a
 * queue, and see whether the tracepoint fires. The lock is in fact free, and is taken at once.
 */
static int try_spinlock(void)
{
	struct lockcon_tracepoint trial[] = { { "contention_begin", on_trial }, {} };
	int err;

	lockcon_tracepoints_find(trial);
	err = lockcon_tracepoints_attach(trial);
	if (err)
		return err;
	preempt_disable();
	queued_spin_lock_slowpath(&trial_lock, _Q_TAIL_MASK);
	preempt_enable();
	lockcon_tracepoints_detach(trial);
	return 0;
}

/* Whether a spinlock's queued waiters reach the tracepoint on this machine. */
bool lockcon_contention_has_spinlocks(void)
{
	return traces_spinlocks;
}

static int contention_init(enum lockcon_source source)
{
	if (!lockcon_tracepoints_find(tracepoints))
		return LOCKCON_UNAVAILABLE;
	return try_spinlock() ?: LOCKCON_AVAILABLE;
}

static int contention_attach(enum lockcon_source source)
{
	int err = lockcon_tracepoints_attach(tracepoints);

	if (!err)
		lockcon_tracker_start();
	return err;
}

static void contention_detach(enum lockcon_source source)
{
	lockcon_tracepoints_detach(tracepoints);
	lockcon_tracker_stop();
}

const struct lockcon_source_ops lockcon_contention_source = {
	.init	= contention_init,
	.attach	= contention_attach,
	.detach	= contention_detach,
};
