/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the sources share on a kernel with lockcon's patch. Their functions that are named
 * lock_hook_*() count as locking code, so that a search for the caller may start in them.
 */
#ifndef LOCKCON_SOURCES_PATCH_PATCH_H
#define LOCKCON_SOURCES_PATCH_PATCH_H

#include <linux/lock_hooks.h>
#include <linux/lockcon.h>

#include "sources/source.h"

/* The patch numbers the types as we do. */
#define LOCKCON_SAME_TYPE(ours, theirs) \
	static_assert((int)LOCKCON_TYPE_##ours == (int)LOCK_HOOK_##theirs)

LOCKCON_SAME_TYPE(SPINLOCK, SPINLOCK);
LOCKCON_SAME_TYPE(RWLOCK_R, RWLOCK_R);
LOCKCON_SAME_TYPE(RWLOCK_W, RWLOCK_W);
LOCKCON_SAME_TYPE(MUTEX, MUTEX);
LOCKCON_SAME_TYPE(RWSEM_R, RWSEM_R);
LOCKCON_SAME_TYPE(RWSEM_W, RWSEM_W);
LOCKCON_SAME_TYPE(SEMAPHORE, SEMAPHORE);
LOCKCON_SAME_TYPE(PCPU_SEM_R, PERCPU_R);
LOCKCON_SAME_TYPE(PCPU_SEM_W, PERCPU_W);
LOCKCON_SAME_TYPE(RT_MUTEX, RT_MUTEX);
LOCKCON_SAME_TYPE(RWLOCK_RT_R, RT_R);
LOCKCON_SAME_TYPE(RWLOCK_RT_W, RT_W);
LOCKCON_SAME_TYPE(RCU, RCU);
LOCKCON_SAME_TYPE(SRCU, SRCU);

/* A hook takes one function, which several sources need. Under the sources' mutex. */
struct lockcon_patch_hook {
	enum lock_hook hook;
	lock_hook_fn *fn;
	unsigned int users;
};

extern struct lockcon_patch_hook lockcon_patch_acquired, lockcon_patch_released;

/* The @init of a source that every patched kernel offers. */
static inline int lockcon_patch_init(enum lockcon_source source)
{
	return LOCKCON_AVAILABLE;
}

static inline int lockcon_patch_get(struct lockcon_patch_hook *hook)
{
	int err = hook->users ? 0 : lock_hook_attach(hook->hook, hook->fn);

	hook->users += !err;
	return err;
}

static inline void lockcon_patch_put(struct lockcon_patch_hook *hook)
{
	if (!--hook->users)
		lock_hook_detach(hook->hook);
}

#endif /* LOCKCON_SOURCES_PATCH_PATCH_H */
