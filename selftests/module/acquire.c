// SPDX-License-Identifier: GPL-2.0
/*
 * A known number of uncontended calls to one lock function. The function NAME
 * is called from traffic_NAME().
 */
#include <linux/ktime.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/string.h>
#include <linux/ww_mutex.h>

#include "traffic.h"

/* It needs SRCU, and does not always include it. */
#include <linux/rcupdate_trace.h>

/* Short enough that some batch meets no interrupt. */
#define BATCH	100U

static DEFINE_WW_CLASS(traffic_ww_class);
static struct ww_mutex traffic_ww_mutex;
static struct semaphore traffic_empty = __SEMAPHORE_INITIALIZER(traffic_empty, 0);

/* Each shape is named for how its lock function reports success. */
#define ALWAYS(name, unlock, lock, ...)					\
static noinline void traffic_##name(void)				\
{									\
	name(lock);							\
	unlock(lock);							\
}

#define FLAGS(name, unlock, lock, ...)					\
static noinline void traffic_##name(void)				\
{									\
	unsigned long flags;						\
									\
	name(lock, flags);						\
	unlock(lock, flags);						\
}

#define ZERO(name, unlock, lock, ...)					\
static noinline void traffic_##name(void)				\
{									\
	if (name(lock, ##__VA_ARGS__) == 0)				\
		unlock(lock);						\
}

#define NONZERO(name, unlock, lock, ...)				\
static noinline void traffic_##name(void)				\
{									\
	if (name(lock, ##__VA_ARGS__))					\
		unlock(lock);						\
}

/* For the flavours of RCU that no reader can be made to hold up. */
#define GRACE(name) static noinline void traffic_##name(void) { name(); }

#define cond_synchronize()		cond_synchronize_rcu(get_state_synchronize_rcu())
#define write_lock_subclass(lock)	write_lock_nested(lock, SINGLE_DEPTH_NESTING)
/* Fails at once, and so is also the cheapest wait there is. */
#define down_expired(sem)		down_timeout(sem, 0)

#ifdef raw_spin_lock_irq_disable
#define IF_IRQ_DISABLE(...)		__VA_ARGS__
#else
#define IF_IRQ_DISABLE(...)
#endif

/* X(shape, lock function, unlock function, lock, further arguments) */
#define VARIANTS(X)									\
	X(ALWAYS, raw_spin_lock, raw_spin_unlock, &traffic_raw_spinlock)		\
	X(ALWAYS, raw_spin_lock_bh, raw_spin_unlock_bh, &traffic_raw_spinlock)		\
	X(ALWAYS, raw_spin_lock_irq, raw_spin_unlock_irq, &traffic_raw_spinlock)	\
	X(FLAGS, raw_spin_lock_irqsave, raw_spin_unlock_irqrestore, &traffic_raw_spinlock) \
	IF_IRQ_DISABLE(X(ALWAYS, raw_spin_lock_irq_disable, raw_spin_unlock_irq_enable,	\
			 &traffic_raw_spinlock))					\
	X(NONZERO, raw_spin_trylock, raw_spin_unlock, &traffic_raw_spinlock)		\
	X(ALWAYS, spin_lock, spin_unlock, &traffic_spinlock)				\
	X(ALWAYS, spin_lock_bh, spin_unlock_bh, &traffic_spinlock)			\
	X(ALWAYS, spin_lock_irq, spin_unlock_irq, &traffic_spinlock)			\
	X(FLAGS, spin_lock_irqsave, spin_unlock_irqrestore, &traffic_spinlock)		\
	X(NONZERO, spin_trylock, spin_unlock, &traffic_spinlock)			\
	X(ALWAYS, read_lock, read_unlock, &traffic_rwlock)				\
	X(ALWAYS, read_lock_bh, read_unlock_bh, &traffic_rwlock)			\
	X(ALWAYS, read_lock_irq, read_unlock_irq, &traffic_rwlock)			\
	X(FLAGS, read_lock_irqsave, read_unlock_irqrestore, &traffic_rwlock)		\
	X(NONZERO, read_trylock, read_unlock, &traffic_rwlock)				\
	X(ALWAYS, write_lock, write_unlock, &traffic_rwlock)				\
	X(ALWAYS, write_lock_bh, write_unlock_bh, &traffic_rwlock)			\
	X(ALWAYS, write_lock_irq, write_unlock_irq, &traffic_rwlock)			\
	X(FLAGS, write_lock_irqsave, write_unlock_irqrestore, &traffic_rwlock)		\
	X(ALWAYS, write_lock_subclass, write_unlock, &traffic_rwlock)			\
	X(NONZERO, write_trylock, write_unlock, &traffic_rwlock)			\
	X(ALWAYS, mutex_lock, mutex_unlock, &traffic_mutex)				\
	X(ALWAYS, mutex_lock_io, mutex_unlock, &traffic_mutex)				\
	X(ZERO, mutex_lock_interruptible, mutex_unlock, &traffic_mutex)			\
	X(ZERO, mutex_lock_killable, mutex_unlock, &traffic_mutex)			\
	X(NONZERO, mutex_trylock, mutex_unlock, &traffic_mutex)				\
	X(ZERO, ww_mutex_lock, ww_mutex_unlock, &traffic_ww_mutex, NULL)		\
	X(ZERO, ww_mutex_lock_interruptible, ww_mutex_unlock, &traffic_ww_mutex, NULL)	\
	X(ALWAYS, down_read, up_read, &traffic_rwsem)					\
	X(ZERO, down_read_interruptible, up_read, &traffic_rwsem)			\
	X(ZERO, down_read_killable, up_read, &traffic_rwsem)				\
	X(NONZERO, down_read_trylock, up_read, &traffic_rwsem)				\
	X(ALWAYS, down_write, up_write, &traffic_rwsem)					\
	X(ZERO, down_write_killable, up_write, &traffic_rwsem)				\
	X(NONZERO, down_write_trylock, up_write, &traffic_rwsem)			\
	X(ALWAYS, down, up, &traffic_semaphore)						\
	X(ZERO, down_interruptible, up, &traffic_semaphore)				\
	X(ZERO, down_killable, up, &traffic_semaphore)					\
	X(ZERO, down_timeout, up, &traffic_semaphore, HZ)				\
	X(ZERO, down_trylock, up, &traffic_semaphore)					\
	X(ZERO, down_expired, up, &traffic_empty)					\
	X(ALWAYS, percpu_down_write, percpu_up_write, &traffic_pcpu_sem)		\
	X(ALWAYS, rt_mutex_lock, rt_mutex_unlock, &traffic_rt_mutex)			\
	X(ZERO, rt_mutex_lock_interruptible, rt_mutex_unlock, &traffic_rt_mutex)	\
	X(ZERO, rt_mutex_lock_killable, rt_mutex_unlock, &traffic_rt_mutex)		\
	X(NONZERO, rt_mutex_trylock, rt_mutex_unlock, &traffic_rt_mutex)		\
	X(GRACE, cond_synchronize)							\
	X(GRACE, synchronize_rcu_tasks_trace)						\
	X(GRACE, rcu_barrier_tasks_trace)

#define DEFINE_VARIANT(shape, ...)	shape(__VA_ARGS__)
#define LIST_VARIANT(shape, name, ...)	{ #name, traffic_##name },

VARIANTS(DEFINE_VARIANT)

static const struct variant {
	const char *name;
	void (*call)(void);
} variants[] = { VARIANTS(LIST_VARIANT) };

struct batch {
	void (*call)(void);
	unsigned int count;
};

static void run_batch(void *arg)
{
	struct batch *batch = arg;
	unsigned int i;

	for (i = 0; i < batch->count; i++)
		batch->call();
}

int traffic_acquire(const struct traffic_request *req, struct seq_buf *reply)
{
	u64 start, time, total = 0, fastest = U64_MAX;
	struct batch batch = {};
	unsigned int i, done;

	for (i = 0; i < ARRAY_SIZE(variants); i++)
		if (!strcmp(variants[i].name, req->name))
			batch.call = variants[i].call;
	if (!batch.call)
		return -ENOENT;
	if (req->context != TRAFFIC_TASK && batch.call != traffic_raw_spin_lock)
		return -EOPNOTSUPP;

	for (done = 0; done < req->count; done += batch.count) {
		if (signal_pending(current))
			return -EINTR;
		batch.count = min(req->count - done, BATCH);
		start = ktime_get_ns();
		traffic_call_in(req->context, run_batch, &batch);
		time = ktime_get_ns() - start;
		total += time;
		fastest = min(fastest, div_u64(time, batch.count));
		/* Detaching from ftrace waits for Tasks-RCU. */
		cond_resched_tasks_rcu_qs();
	}

	seq_buf_printf(reply, "count=%u total_hi=%llu fastest=%llu", done, total, fastest);
	return 0;
}

void traffic_acquire_init(void)
{
	ww_mutex_init(&traffic_ww_mutex, &traffic_ww_class);
}
