/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCK_TRAFFIC_H
#define _LOCK_TRAFFIC_H

#include <linux/mutex.h>
#include <linux/percpu-rwsem.h>
#include <linux/rtmutex.h>
#include <linux/rwsem.h>
#include <linux/semaphore.h>
#include <linux/seq_buf.h>
#include <linux/spinlock.h>
#include <linux/srcu.h>

enum traffic_context { TRAFFIC_TASK, TRAFFIC_SOFTIRQ, TRAFFIC_HARDIRQ };

enum traffic_doing {
	TRAFFIC_ANYTHING,
	TRAFFIC_RUNNING,
	TRAFFIC_ASLEEP,
	TRAFFIC_IN_IO,
	TRAFFIC_IN_LOCK,
	TRAFFIC_IN_GRACE,
};

/* One command. Documentation/dev/testing.rst explains the options. */
struct traffic_request {
	const char *name;
	unsigned int count;
	unsigned int hold_us;
	unsigned int step_us;
	unsigned int wakes;
	unsigned int hot;
	unsigned int among;
	enum traffic_context context;
	enum traffic_doing doing;
	bool fail;
	bool kill;
	bool migrate;
	bool nest;
	bool park;
};

/**
 * struct traffic_lock - one way to make a task wait
 * @name: what a request calls it
 * @hold: the holder takes the lock
 * @release: and lets it go
 * @has_waiter: true only once @waiter's wait has begun
 * @wait: the waiter takes the lock and drops it
 * @wait_interruptible: the same until a signal comes, if the lock allows that
 * @sleeps: whether the holder may sleep
 * @spins: whether the waiter never does, and so may be an interrupt
 */
struct traffic_lock {
	const char *name;
	void (*hold)(void);
	void (*release)(void);
	bool (*has_waiter)(struct task_struct *waiter);
	void (*wait)(void);
	int (*wait_interruptible)(void);
	bool sleeps;
	bool spins;
};

struct traffic_page {
	struct mutex mutex;	/* protects nothing */
	char rest[PAGE_SIZE];
};

extern raw_spinlock_t traffic_raw_spinlock;
extern spinlock_t traffic_spinlock;
extern rwlock_t traffic_rwlock;
extern struct mutex traffic_mutex;
extern struct traffic_page traffic_first;
extern struct rw_semaphore traffic_rwsem;
extern struct semaphore traffic_semaphore;
extern struct percpu_rw_semaphore traffic_pcpu_sem;
extern struct rt_mutex traffic_rt_mutex;
extern struct srcu_struct traffic_srcu;

/* Set by a holder that was asked to park; whoever clears it ends the wait. */
extern bool traffic_parked;

const struct traffic_lock *traffic_find_lock(const char *name);
void traffic_call_in(enum traffic_context context, void (*fn)(void *), void *arg);
void traffic_acquire_init(void);
void traffic_pass_time(enum traffic_doing doing, u64 ns);
int traffic_locks_init(void);
void traffic_locks_exit(void);
int traffic_acquire(const struct traffic_request *req, struct seq_buf *reply);
int traffic_wait(const struct traffic_request *req, struct seq_buf *reply);
int traffic_hold(const struct traffic_request *req, struct seq_buf *reply);
int traffic_hand_off(const char *name);
int traffic_relay(const struct traffic_request *req, struct seq_buf *reply);
int traffic_flood(const struct traffic_request *req, struct seq_buf *reply);
int traffic_nest(const struct traffic_request *req, struct seq_buf *reply);
int traffic_reenter(const struct traffic_request *req, struct seq_buf *reply);
int traffic_overlap(const struct traffic_request *req, struct seq_buf *reply);
int traffic_exceed(const struct traffic_request *req);
int traffic_pretend(const struct traffic_request *req);
int traffic_probed(const struct traffic_request *req);
extern struct dentry *traffic_dir;

int traffic_chain(const struct traffic_request *req, struct seq_buf *reply);
int traffic_chain_init(void);
void traffic_chain_exit(void);
int traffic_object_step(char step, const struct traffic_request *req, void **held);
void traffic_object_undo(char step, void *held);
int traffic_object_init(void);
void traffic_object_exit(void);
int traffic_cost(const struct traffic_request *req, struct seq_buf *reply);
int traffic_corrupt(const struct traffic_request *req);

/*
 * A qspinlock's first waiter spins on the pending bit, and only later ones
 * queue. The holder can set that bit itself, which saves a third CPU that would
 * have to be running at the right moment.
 */
static inline void force_queue(arch_spinlock_t *lock)
{
	atomic_or(_Q_PENDING_VAL, &lock->val);
}

static inline void open_queue(arch_spinlock_t *lock)
{
	atomic_andnot(_Q_PENDING_VAL, &lock->val);
}

static inline bool queued(arch_spinlock_t *lock)
{
	return atomic_read(&lock->val) & _Q_TAIL_MASK;
}

#endif /* _LOCK_TRAFFIC_H */
