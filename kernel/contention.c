// SPDX-License-Identifier: GPL-2.0
/* The source of waits: the lock:contention_begin and contention_end tracepoints. */
#include <linux/mutex.h>
#include <trace/events/lock.h>

#include "loss.h"
#include "probe.h"
#include "source.h"
#include "tracepoints.h"
#include "tracker.h"

static enum lockcon_type type_of(unsigned int flags)
{
	switch (flags) {
	case LCB_F_SPIN:			return LOCKCON_TYPE_SPINLOCK;
	case LCB_F_SPIN | LCB_F_READ:		return LOCKCON_TYPE_RWLOCK_R;
	case LCB_F_SPIN | LCB_F_WRITE:		return LOCKCON_TYPE_RWLOCK_W;
	case LCB_F_MUTEX | LCB_F_SPIN:
	case LCB_F_MUTEX:			return LOCKCON_TYPE_MUTEX;
	case LCB_F_READ:			return LOCKCON_TYPE_RWSEM_R;
	case LCB_F_WRITE:			return LOCKCON_TYPE_RWSEM_W;
	case 0:					return LOCKCON_TYPE_SEMAPHORE;
	case LCB_F_PERCPU | LCB_F_READ:		return LOCKCON_TYPE_PCPU_SEM_R;
	case LCB_F_PERCPU | LCB_F_WRITE:	return LOCKCON_TYPE_PCPU_SEM_W;
	case LCB_F_RT:				return LOCKCON_TYPE_RT_MUTEX;
	case LCB_F_RT | LCB_F_READ:		return LOCKCON_TYPE_RWLOCK_RT_R;
	case LCB_F_RT | LCB_F_WRITE:		return LOCKCON_TYPE_RWLOCK_RT_W;
	default:				return LOCKCON_NR_TYPES;
	}
}

/* Lockdep's mutexes report every acquisition, and so does 6.1's percpu-rwsem writer. */
static bool may_be_free(void *lock, enum lockcon_type type)
{
	if (IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC) && type == LOCKCON_TYPE_MUTEX)
		return !mutex_is_locked((struct mutex *)lock);
	return type == LOCKCON_TYPE_PCPU_SEM_W;
}

static void on_begin(void *unused, void *lock, unsigned int flags)
{
	enum lockcon_type type = type_of(flags);

	if (unlikely(type == LOCKCON_NR_TYPES))
		lockcon_lose(LOCKCON_LOSS_UNKNOWN_TYPE);
	else
		lockcon_probe_begin(&LOCKCON_CALLING_FRAME, (unsigned long)lock, type,
				    (flags & LCB_F_SPIN ? LOCKCON_SPINNING : 0) |
				    (may_be_free(lock, type) ? LOCKCON_UNSURE : 0));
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

static enum lockcon_support contention_init(enum lockcon_source source)
{
	return lockcon_tracepoints_find(tracepoints) ? LOCKCON_AVAILABLE : LOCKCON_UNAVAILABLE;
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
