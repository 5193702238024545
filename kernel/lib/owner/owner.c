// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the fields in which a lock records a task. The lock may have been freed, so the caller
 * must check afterwards that something kept the lock alive. The task may be long gone, so its
 * address is only ever compared.
 */
#include <linux/mutex.h>
#include <linux/percpu-rwsem.h>
#include <linux/rtmutex.h>
#include <linux/rwbase_rt.h>
#include <linux/rwsem.h>

#include "lib/objects/peek.h"
#include "lib/owner/owner.h"

#define OWNER_FLAGS		7UL
#define RWSEM_READER_OWNED	1UL

static unsigned long field(unsigned long lock, size_t offset)
{
	unsigned long word;

	return lockcon_peek(word, *(unsigned long *)(lock + offset)) ? word : 0;
}

/* Who keeps a waiter of @type from @lock: a task's address, LOCKCON_READERS, or 0 if not known. */
unsigned long lockcon_owner_of(unsigned long lock, enum lockcon_type type)
{
	unsigned long owner;

	switch (type) {
#ifndef CONFIG_PREEMPT_RT
	case LOCKCON_TYPE_MUTEX:
		return field(lock, offsetof(struct mutex, owner)) & ~OWNER_FLAGS;
	case LOCKCON_TYPE_RWSEM_R:
	case LOCKCON_TYPE_RWSEM_W:
		owner = field(lock, offsetof(struct rw_semaphore, owner));
		return owner & RWSEM_READER_OWNED ? LOCKCON_READERS : owner & ~OWNER_FLAGS;
#endif
	case LOCKCON_TYPE_RT_MUTEX:
		owner = field(lock, offsetof(struct rt_mutex_base, owner));
		return owner & ~OWNER_FLAGS;
	case LOCKCON_TYPE_RWLOCK_RT_R:
		owner = field(lock, offsetof(struct rwbase_rt, rtmutex.owner));
		return owner & ~OWNER_FLAGS;
	case LOCKCON_TYPE_RWLOCK_RT_W:
		return LOCKCON_READERS;
	default:
		return 0;
	}
}

/* The task that last took an rwsem to read, which may have released it since; or 0. */
unsigned long lockcon_last_reader_of(unsigned long lock, enum lockcon_type type)
{
#ifndef CONFIG_PREEMPT_RT
	if (type == LOCKCON_TYPE_RWSEM_R || type == LOCKCON_TYPE_RWSEM_W) {
		unsigned long owner = field(lock, offsetof(struct rw_semaphore, owner));

		return owner & RWSEM_READER_OWNED ? owner & ~OWNER_FLAGS : 0;
	}
#endif
	return 0;
}

/* Whether a writer has closed the percpu-rwsem @lock to new readers. */
bool lockcon_is_closed(unsigned long lock)
{
	int block;

	return lockcon_peek(block, ((struct percpu_rw_semaphore *)lock)->block.counter) && block;
}

/* The writer that has closed the percpu-rwsem @lock, and waits for its readers to leave; or 0. */
unsigned long lockcon_pending_writer_of(unsigned long lock)
{
	return field(lock, offsetof(struct percpu_rw_semaphore, writer.task));
}
