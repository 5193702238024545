/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The blocking lock functions and the unlock functions, as X(function, type, type
 * on PREEMPT_RT). No kernel has them all: some come with lockdep, PREEMPT_RT or a
 * later version.
 */
#ifndef LOCKCON_SOURCES_FTRACE_LOCK_FUNCTIONS_H
#define LOCKCON_SOURCES_FTRACE_LOCK_FUNCTIONS_H

#define LOCKCON_LOCK_FUNCTIONS(X)						\
	X(_raw_spin_lock,			SPINLOCK,	SPINLOCK)	\
	X(_raw_spin_lock_bh,			SPINLOCK,	SPINLOCK)	\
	X(_raw_spin_lock_irq,			SPINLOCK,	SPINLOCK)	\
	X(_raw_spin_lock_irq_disable,		SPINLOCK,	SPINLOCK)	\
	X(_raw_spin_lock_irqsave,		SPINLOCK,	SPINLOCK)	\
	X(_raw_spin_lock_irqsave_nested,	SPINLOCK,	SPINLOCK)	\
	X(_raw_spin_lock_nest_lock,		SPINLOCK,	SPINLOCK)	\
	X(_raw_spin_lock_nested,		SPINLOCK,	SPINLOCK)	\
	X(_raw_read_lock,			RWLOCK_R,	RWLOCK_R)	\
	X(_raw_read_lock_bh,			RWLOCK_R,	RWLOCK_R)	\
	X(_raw_read_lock_irq,			RWLOCK_R,	RWLOCK_R)	\
	X(_raw_read_lock_irqsave,		RWLOCK_R,	RWLOCK_R)	\
	X(_raw_write_lock,			RWLOCK_W,	RWLOCK_W)	\
	X(_raw_write_lock_bh,			RWLOCK_W,	RWLOCK_W)	\
	X(_raw_write_lock_irq,			RWLOCK_W,	RWLOCK_W)	\
	X(_raw_write_lock_irqsave,		RWLOCK_W,	RWLOCK_W)	\
	X(_raw_write_lock_nested,		RWLOCK_W,	RWLOCK_W)	\
	X(mutex_lock,				MUTEX,		RT_MUTEX)	\
	X(mutex_lock_interruptible,		MUTEX,		RT_MUTEX)	\
	X(mutex_lock_interruptible_nested,	MUTEX,		RT_MUTEX)	\
	X(mutex_lock_io,			MUTEX,		RT_MUTEX)	\
	X(mutex_lock_io_nested,			MUTEX,		RT_MUTEX)	\
	X(mutex_lock_killable,			MUTEX,		RT_MUTEX)	\
	X(mutex_lock_killable_nested,		MUTEX,		RT_MUTEX)	\
	X(mutex_lock_nested,			MUTEX,		RT_MUTEX)	\
	X(_mutex_lock_killable,			MUTEX,		RT_MUTEX)	\
	X(_mutex_lock_nest_lock,		MUTEX,		RT_MUTEX)	\
	X(ww_mutex_lock,			MUTEX,		RT_MUTEX)	\
	X(ww_mutex_lock_interruptible,		MUTEX,		RT_MUTEX)	\
	X(down_read,				RWSEM_R,	RWLOCK_RT_R)	\
	X(down_read_interruptible,		RWSEM_R,	RWLOCK_RT_R)	\
	X(down_read_killable,			RWSEM_R,	RWLOCK_RT_R)	\
	X(down_read_killable_nested,		RWSEM_R,	RWLOCK_RT_R)	\
	X(down_read_nested,			RWSEM_R,	RWLOCK_RT_R)	\
	X(down_read_non_owner,			RWSEM_R,	RWLOCK_RT_R)	\
	X(down_write,				RWSEM_W,	RWLOCK_RT_W)	\
	X(down_write_killable,			RWSEM_W,	RWLOCK_RT_W)	\
	X(down_write_killable_nested,		RWSEM_W,	RWLOCK_RT_W)	\
	X(down_write_nested,			RWSEM_W,	RWLOCK_RT_W)	\
	X(_down_write_nest_lock,		RWSEM_W,	RWLOCK_RT_W)	\
	X(down,					SEMAPHORE,	SEMAPHORE)	\
	X(down_interruptible,			SEMAPHORE,	SEMAPHORE)	\
	X(down_killable,			SEMAPHORE,	SEMAPHORE)	\
	X(down_timeout,				SEMAPHORE,	SEMAPHORE)	\
	X(percpu_down_write,			PCPU_SEM_W,	PCPU_SEM_W)	\
	X(rt_mutex_lock,			RT_MUTEX,	RT_MUTEX)	\
	X(rt_mutex_lock_interruptible,		RT_MUTEX,	RT_MUTEX)	\
	X(rt_mutex_lock_killable,		RT_MUTEX,	RT_MUTEX)	\
	X(rt_mutex_lock_nested,			RT_MUTEX,	RT_MUTEX)	\
	X(_rt_mutex_lock_nest_lock,		RT_MUTEX,	RT_MUTEX)	\
	X(rt_spin_lock,				RT_MUTEX,	RT_MUTEX)	\
	X(rt_spin_lock_nest_lock,		RT_MUTEX,	RT_MUTEX)	\
	X(rt_spin_lock_nested,			RT_MUTEX,	RT_MUTEX)	\
	X(rt_read_lock,				RWLOCK_RT_R,	RWLOCK_RT_R)	\
	X(rt_write_lock,			RWLOCK_RT_W,	RWLOCK_RT_W)	\
	X(rt_write_lock_nested,			RWLOCK_RT_W,	RWLOCK_RT_W)

#define LOCKCON_UNLOCK_FUNCTIONS(X)						\
	X(_raw_spin_unlock,			SPINLOCK,	SPINLOCK)	\
	X(_raw_spin_unlock_bh,			SPINLOCK,	SPINLOCK)	\
	X(_raw_spin_unlock_irq,			SPINLOCK,	SPINLOCK)	\
	X(_raw_spin_unlock_irq_enable,		SPINLOCK,	SPINLOCK)	\
	X(_raw_spin_unlock_irqrestore,		SPINLOCK,	SPINLOCK)	\
	X(_raw_read_unlock,			RWLOCK_R,	RWLOCK_R)	\
	X(_raw_read_unlock_bh,			RWLOCK_R,	RWLOCK_R)	\
	X(_raw_read_unlock_irq,			RWLOCK_R,	RWLOCK_R)	\
	X(_raw_read_unlock_irqrestore,		RWLOCK_R,	RWLOCK_R)	\
	X(_raw_write_unlock,			RWLOCK_W,	RWLOCK_W)	\
	X(_raw_write_unlock_bh,			RWLOCK_W,	RWLOCK_W)	\
	X(_raw_write_unlock_irq,		RWLOCK_W,	RWLOCK_W)	\
	X(_raw_write_unlock_irqrestore,		RWLOCK_W,	RWLOCK_W)	\
	X(mutex_unlock,				MUTEX,		RT_MUTEX)	\
	X(ww_mutex_unlock,			MUTEX,		RT_MUTEX)	\
	X(up_read,				RWSEM_R,	RWLOCK_RT_R)	\
	X(up_read_non_owner,			RWSEM_R,	RWLOCK_RT_R)	\
	X(up_write,				RWSEM_W,	RWLOCK_RT_W)	\
	X(downgrade_write,			RWSEM_W,	RWLOCK_RT_W)	\
	X(up,					SEMAPHORE,	SEMAPHORE)	\
	X(__percpu_up_read,			PCPU_SEM_R,	PCPU_SEM_R)	\
	X(percpu_up_write,			PCPU_SEM_W,	PCPU_SEM_W)	\
	X(rt_mutex_unlock,			RT_MUTEX,	RT_MUTEX)	\
	X(rt_spin_unlock,			RT_MUTEX,	RT_MUTEX)	\
	X(rt_read_unlock,			RWLOCK_RT_R,	RWLOCK_RT_R)	\
	X(rt_write_unlock,			RWLOCK_RT_W,	RWLOCK_RT_W)

#endif /* LOCKCON_SOURCES_FTRACE_LOCK_FUNCTIONS_H */
