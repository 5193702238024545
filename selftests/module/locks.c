// SPDX-License-Identifier: GPL-2.0
/*
 * The locks, and for each how to hold it so that the next comer must wait.
 * The way named NAME is waited for in traffic_wait_NAME().
 *
 * Whether a wait has begun is read from the lock or from the scheduler, never
 * from a tracepoint, so that it owes nothing to what lockcon listens to.
 */
#include <linux/fs.h>
#include <linux/pipe_fs_i.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "traffic.h"

DEFINE_RAW_SPINLOCK(traffic_raw_spinlock);
DEFINE_SPINLOCK(traffic_spinlock);
DEFINE_RWLOCK(traffic_rwlock);
DEFINE_MUTEX(traffic_mutex);	/* like the others, it protects nothing */
DECLARE_RWSEM(traffic_rwsem);
struct semaphore traffic_semaphore = __SEMAPHORE_INITIALIZER(traffic_semaphore, 1);
struct percpu_rw_semaphore traffic_pcpu_sem;
DEFINE_RT_MUTEX(traffic_rt_mutex);
DEFINE_SRCU(traffic_srcu);
static DEFINE_RAW_SPINLOCK(traffic_nested_lock);
static DEFINE_PER_CPU(struct mutex, traffic_percpu_mutex);

/* Locks with no symbol. The first is in an object that is just like a pipe's. */
static struct mutex *decoy_mutex, *vmalloc_mutex, *red_zone_mutex;
static struct kmem_cache *red_zone_cache;

static struct rcu_head callback;
static int srcu_index;

static void do_nothing(struct rcu_head *head)
{
}

static bool asleep(struct task_struct *task)
{
	return !task_is_running(task) && !READ_ONCE(task->on_cpu);
}

/* Under a hypervisor with no paravirtual spinlocks, a waiter leaves no sign. */
static bool pending(arch_spinlock_t *lock)
{
#ifdef CONFIG_X86
	if (boot_cpu_has(X86_FEATURE_HYPERVISOR))
		return true;
#endif
	return atomic_read(&lock->val) & _Q_PENDING_VAL;
}

/* The arguments are expressions, each evaluated in a function of its own. */
#define DEFINE_WAY(name, has_waiter, hold, release, lock, unlock)	\
static noinline void traffic_hold_##name(void) { hold; }		\
static noinline void traffic_release_##name(void) { release; }		\
static bool has_waiter_##name(struct task_struct *waiter) { return has_waiter; } \
static noinline void traffic_wait_##name(void) { lock; unlock; }

#define INTERRUPTIBLE(name, lock, unlock)				\
static noinline int traffic_wait_interruptible_##name(void)		\
{									\
	int err = lock;							\
									\
	if (!err)							\
		unlock;							\
	return err;							\
}

static __always_inline void hold_raw(raw_spinlock_t *lock)
{
	raw_spin_lock(lock);
	force_queue(&lock->raw_lock);
}

static __always_inline void release_raw(raw_spinlock_t *lock)
{
	open_queue(&lock->raw_lock);
	raw_spin_unlock(lock);
}

DEFINE_WAY(raw_spinlock, queued(&traffic_raw_spinlock.raw_lock),
	   hold_raw(&traffic_raw_spinlock), release_raw(&traffic_raw_spinlock),
	   raw_spin_lock(&traffic_raw_spinlock), raw_spin_unlock(&traffic_raw_spinlock))
DEFINE_WAY(spinlock_first, pending(&traffic_raw_spinlock.raw_lock),
	   raw_spin_lock(&traffic_raw_spinlock), raw_spin_unlock(&traffic_raw_spinlock),
	   raw_spin_lock(&traffic_raw_spinlock), raw_spin_unlock(&traffic_raw_spinlock))
DEFINE_WAY(nested, queued(&traffic_nested_lock.raw_lock),
	   hold_raw(&traffic_nested_lock), release_raw(&traffic_nested_lock),
	   raw_spin_lock(&traffic_nested_lock), raw_spin_unlock(&traffic_nested_lock))

#ifdef CONFIG_PREEMPT_RT

/* The waiter may spin on the running holder, and so never be asleep. */
static bool rt_queued(struct rt_mutex_base *lock)
{
	return !RB_EMPTY_ROOT(&lock->waiters.rb_root);
}

DEFINE_WAY(spinlock, rt_queued(&traffic_spinlock.lock),
	   spin_lock(&traffic_spinlock), spin_unlock(&traffic_spinlock),
	   spin_lock(&traffic_spinlock), spin_unlock(&traffic_spinlock))

static bool rwlock_has_waiter(struct task_struct *waiter)
{
	return rt_queued(&traffic_rwlock.rwbase.rtmutex) || asleep(waiter);
}

#else

DEFINE_WAY(spinlock, queued(&traffic_spinlock.rlock.raw_lock),
	   hold_raw(&traffic_spinlock.rlock), release_raw(&traffic_spinlock.rlock),
	   spin_lock(&traffic_spinlock), spin_unlock(&traffic_spinlock))

static arch_spinlock_t *const rwlock_queue = &traffic_rwlock.raw_lock.wait_lock;

static bool rwlock_has_waiter(struct task_struct *waiter)
{
	return arch_spin_is_locked(rwlock_queue);
}

/* In an interrupt, a reader does not queue. */
DEFINE_WAY(rwlock_irq, atomic_read(&traffic_rwlock.raw_lock.cnts) >> _QR_SHIFT,
	   write_lock(&traffic_rwlock), write_unlock(&traffic_rwlock),
	   read_lock_bh(&traffic_rwlock), read_unlock_bh(&traffic_rwlock))

/* Behind a holder that is running, these spin. */
DEFINE_WAY(rwsem_spin, osq_is_locked(&traffic_rwsem.osq) || asleep(waiter),
	   down_write(&traffic_rwsem), up_write(&traffic_rwsem),
	   down_write(&traffic_rwsem), up_write(&traffic_rwsem))
DEFINE_WAY(mutex_spin, osq_is_locked(&traffic_mutex.osq) || asleep(waiter),
	   mutex_lock(&traffic_mutex), mutex_unlock(&traffic_mutex),
	   mutex_lock(&traffic_mutex), mutex_unlock(&traffic_mutex))

static __always_inline void hold_rwlock_queue(void)
{
	read_lock(&traffic_rwlock);
	arch_spin_lock(rwlock_queue);
	force_queue(rwlock_queue);
}

static __always_inline void release_rwlock_queue(void)
{
	open_queue(rwlock_queue);
	arch_spin_unlock(rwlock_queue);
	read_unlock(&traffic_rwlock);
}

/* A writer that spends its wait on the spinlock inside the rwlock. */
DEFINE_WAY(rwlock_queue, queued(rwlock_queue),
	   hold_rwlock_queue(), release_rwlock_queue(),
	   write_lock(&traffic_rwlock), write_unlock(&traffic_rwlock))

#endif /* CONFIG_PREEMPT_RT */

/* Readers wait for a writer, and writers for a reader, unless named otherwise. */
DEFINE_WAY(rwlock_read, rwlock_has_waiter(waiter),
	   write_lock(&traffic_rwlock), write_unlock(&traffic_rwlock),
	   read_lock(&traffic_rwlock), read_unlock(&traffic_rwlock))
DEFINE_WAY(rwlock_write, rwlock_has_waiter(waiter),
	   read_lock(&traffic_rwlock), read_unlock(&traffic_rwlock),
	   write_lock(&traffic_rwlock), write_unlock(&traffic_rwlock))
DEFINE_WAY(mutex, asleep(waiter),
	   mutex_lock(&traffic_mutex), mutex_unlock(&traffic_mutex),
	   mutex_lock(&traffic_mutex), mutex_unlock(&traffic_mutex))
DEFINE_WAY(rwsem_read, asleep(waiter),
	   down_write(&traffic_rwsem), up_write(&traffic_rwsem),
	   down_read(&traffic_rwsem), up_read(&traffic_rwsem))
DEFINE_WAY(rwsem_write, asleep(waiter),
	   down_read(&traffic_rwsem), up_read(&traffic_rwsem),
	   down_write(&traffic_rwsem), up_write(&traffic_rwsem))

static void (*unlock_either)(struct rw_semaphore *sem);

static __always_inline void lock_either(void)
{
	bool write = READ_ONCE(unlock_either) == up_read;

	if (write)
		down_write(&traffic_rwsem);
	else
		down_read(&traffic_rwsem);
	WRITE_ONCE(unlock_either, write ? up_write : up_read);
}

/* The holder reads and writes in turn, and both unlock functions return to one address. */
DEFINE_WAY(rwsem_either, asleep(waiter),
	   lock_either(), READ_ONCE(unlock_either)(&traffic_rwsem),
	   down_write(&traffic_rwsem), up_write(&traffic_rwsem))
DEFINE_WAY(inode, asleep(waiter),
	   inode_lock(d_inode(traffic_dir)), inode_unlock(d_inode(traffic_dir)),
	   inode_lock(d_inode(traffic_dir)), inode_unlock(d_inode(traffic_dir)))
DEFINE_WAY(semaphore, asleep(waiter),
	   down(&traffic_semaphore), up(&traffic_semaphore),
	   down(&traffic_semaphore), up(&traffic_semaphore))
DEFINE_WAY(pcpu_read, asleep(waiter),
	   percpu_down_write(&traffic_pcpu_sem), percpu_up_write(&traffic_pcpu_sem),
	   percpu_down_read(&traffic_pcpu_sem), percpu_up_read(&traffic_pcpu_sem))
DEFINE_WAY(pcpu_write, rcuwait_active(&traffic_pcpu_sem.writer) && asleep(waiter),
	   percpu_down_read(&traffic_pcpu_sem), percpu_up_read(&traffic_pcpu_sem),
	   percpu_down_write(&traffic_pcpu_sem), percpu_up_write(&traffic_pcpu_sem))
DEFINE_WAY(pcpu_writers, wq_has_sleeper(&traffic_pcpu_sem.waiters) && asleep(waiter),
	   percpu_down_write(&traffic_pcpu_sem), percpu_up_write(&traffic_pcpu_sem),
	   percpu_down_write(&traffic_pcpu_sem), percpu_up_write(&traffic_pcpu_sem))
DEFINE_WAY(rt_mutex, asleep(waiter),
	   rt_mutex_lock(&traffic_rt_mutex), rt_mutex_unlock(&traffic_rt_mutex),
	   rt_mutex_lock(&traffic_rt_mutex), rt_mutex_unlock(&traffic_rt_mutex))

#define MUTEX_WAY(name, mutex) DEFINE_WAY(name, asleep(waiter), \
	mutex_lock(mutex), mutex_unlock(mutex), mutex_lock(mutex), mutex_unlock(mutex))

MUTEX_WAY(percpu, per_cpu_ptr(&traffic_percpu_mutex, nr_cpu_ids - 1))
MUTEX_WAY(first, &traffic_first.mutex)
MUTEX_WAY(decoy, decoy_mutex)
MUTEX_WAY(vmalloc, vmalloc_mutex)
MUTEX_WAY(red_zone, red_zone_mutex)

/* A grace period waits for a reader, and a barrier for a callback behind one. */
#define RCU_WAY(name, more, wait) \
	DEFINE_WAY(name, asleep(waiter), rcu_read_lock(); more, rcu_read_unlock(), wait(), ({}))
#define SRCU_WAY(name, more, wait) \
	DEFINE_WAY(name, asleep(waiter), srcu_index = srcu_read_lock(&traffic_srcu); more, \
		   srcu_read_unlock(&traffic_srcu, srcu_index), wait(&traffic_srcu), ({}))

RCU_WAY(rcu, ({}), synchronize_rcu)
RCU_WAY(rcu_expedited, ({}), synchronize_rcu_expedited)
RCU_WAY(rcu_barrier, call_rcu(&callback, do_nothing), rcu_barrier)
SRCU_WAY(srcu, ({}), synchronize_srcu)
SRCU_WAY(srcu_expedited, ({}), synchronize_srcu_expedited)
SRCU_WAY(srcu_barrier, call_srcu(&traffic_srcu, &callback, do_nothing), srcu_barrier)

INTERRUPTIBLE(mutex, mutex_lock_interruptible(&traffic_mutex), mutex_unlock(&traffic_mutex))
INTERRUPTIBLE(rwsem_read, down_read_interruptible(&traffic_rwsem), up_read(&traffic_rwsem))
INTERRUPTIBLE(rwsem_write, down_write_killable(&traffic_rwsem), up_write(&traffic_rwsem))
INTERRUPTIBLE(semaphore, down_interruptible(&traffic_semaphore), up(&traffic_semaphore))
INTERRUPTIBLE(rt_mutex, rt_mutex_lock_interruptible(&traffic_rt_mutex),
	      rt_mutex_unlock(&traffic_rt_mutex))

#define LOCK(way, ...) {						\
	.name = #way,							\
	.hold = traffic_hold_##way,					\
	.release = traffic_release_##way,				\
	.has_waiter = has_waiter_##way,					\
	.wait = traffic_wait_##way,					\
	__VA_ARGS__							\
}

#define SIGNAL_LOCK(way) \
	LOCK(way, .sleeps = true, .wait_interruptible = traffic_wait_interruptible_##way)

static const struct traffic_lock locks[] = {
	LOCK(raw_spinlock, .spins = true),
	LOCK(spinlock_first, .spins = true),
	LOCK(nested, .spins = true),
	LOCK(spinlock, .spins = !IS_ENABLED(CONFIG_PREEMPT_RT)),
	LOCK(rwlock_read, .spins = !IS_ENABLED(CONFIG_PREEMPT_RT)),
	LOCK(rwlock_write, .spins = !IS_ENABLED(CONFIG_PREEMPT_RT)),
#ifndef CONFIG_PREEMPT_RT
	LOCK(rwlock_queue, .spins = true),
	LOCK(rwlock_irq),
	LOCK(rwsem_spin),
	LOCK(mutex_spin),
#endif
	SIGNAL_LOCK(mutex),
	SIGNAL_LOCK(rwsem_read),
	SIGNAL_LOCK(rwsem_write),
	LOCK(rwsem_either, .sleeps = true),
	SIGNAL_LOCK(semaphore),
	LOCK(pcpu_read, .sleeps = true),
	LOCK(pcpu_write, .sleeps = true),
	LOCK(pcpu_writers, .sleeps = true),
	SIGNAL_LOCK(rt_mutex),
	LOCK(percpu, .sleeps = true),
	LOCK(inode, .sleeps = true),
	LOCK(first, .sleeps = true),
	LOCK(decoy, .sleeps = true),
	LOCK(vmalloc, .sleeps = true),
	LOCK(red_zone, .sleeps = true),
	LOCK(rcu),
	LOCK(rcu_expedited),
	LOCK(rcu_barrier),
	LOCK(srcu, .sleeps = true),
	LOCK(srcu_expedited, .sleeps = true),
	LOCK(srcu_barrier, .sleeps = true),
};

void traffic_locks_exit(void)
{
	rcu_barrier();
	srcu_barrier(&traffic_srcu);
	percpu_free_rwsem(&traffic_pcpu_sem);
	vfree(vmalloc_mutex);
	kfree(decoy_mutex);
	if (red_zone_mutex)
		kmem_cache_free(red_zone_cache, red_zone_mutex);
	kmem_cache_destroy(red_zone_cache);
}

int traffic_locks_init(void)
{
	const size_t pipe_size = sizeof(struct pipe_inode_info);

	decoy_mutex = kmalloc(pipe_size, GFP_KERNEL_ACCOUNT);
	vmalloc_mutex = vmalloc(PAGE_SIZE);
	red_zone_cache = kmem_cache_create("traffic_red_zone", sizeof(struct mutex), 0,
					   SLAB_RED_ZONE, NULL);
	if (red_zone_cache)
		red_zone_mutex = kmem_cache_alloc(red_zone_cache, GFP_KERNEL);
	if (!decoy_mutex || !vmalloc_mutex || !red_zone_mutex ||
	    percpu_init_rwsem(&traffic_pcpu_sem)) {
		traffic_locks_exit();
		return -ENOMEM;
	}
	mutex_init(decoy_mutex);
	mutex_init(vmalloc_mutex);
	mutex_init(red_zone_mutex);
	mutex_init(per_cpu_ptr(&traffic_percpu_mutex, nr_cpu_ids - 1));
#if defined(CONFIG_PROVE_LOCKING) && defined(lockdep_set_notrack_class)
	/*
	 * Tasks hold these with interrupts on, and interrupts take them, but on other CPUs.
	 * Hide them only from the prover: LOCK_STAT warns of a lock that it does not track.
	 */
	lockdep_set_notrack_class(&traffic_raw_spinlock);
	lockdep_set_notrack_class(&traffic_nested_lock);
#endif
	return 0;
}

const struct traffic_lock *traffic_find_lock(const char *name)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(locks); i++)
		if (!strcmp(locks[i].name, name))
			return &locks[i];
	return NULL;
}
