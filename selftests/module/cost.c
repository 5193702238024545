// SPDX-License-Identifier: GPL-2.0
/*
 * Times the shortest real wait for a lock, for the benchmark. It needs only one CPU.
 *
 * The reply has two medians: the whole wait, and the part from the holder's release on,
 * in which the lock is the waiter's. A profiler's cost is how much they grow.
 */
#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "traffic.h"

#define MAX_SAMPLES	10000
/* Longer than any profiler takes to note that a wait has begun. */
#define SPIN_NS		(100 * NSEC_PER_USEC)

struct duel {
	const struct traffic_lock *way;
	struct completion again, held, asking;
	struct hrtimer timer;
	u32 ahead;
	u64 released;
};

static arch_spinlock_t bare_spinlock = __ARCH_SPIN_LOCK_UNLOCKED;

static enum hrtimer_restart release_spinlock(struct hrtimer *timer)
{
	struct duel *duel = container_of(timer, struct duel, timer);

	atomic_andnot(duel->ahead, &bare_spinlock.val);
	WRITE_ONCE(duel->released, ktime_get_ns());
	return HRTIMER_NORESTART;
}

/* As if the fast path had found @ahead in the lock. */
static noinline void traffic_wait_bare_spinlock(u32 ahead)
{
	queued_spin_lock_slowpath(&bare_spinlock, ahead);
	arch_spin_unlock(&bare_spinlock);
}

/* First the holder has left already, and then a timer plays it. */
static void spin(struct duel *duel, u64 *whole, u64 *held)
{
	u64 start;

	preempt_disable();
	start = ktime_get_ns();
	traffic_wait_bare_spinlock(duel->ahead);
	*whole = ktime_get_ns() - start;

	atomic_set(&bare_spinlock.val, duel->ahead);
	hrtimer_start(&duel->timer, SPIN_NS, HRTIMER_MODE_REL_PINNED_HARD);
	traffic_wait_bare_spinlock(duel->ahead);
	*held = ktime_get_ns() - READ_ONCE(duel->released);
	preempt_enable();
}

/* Both are SCHED_FIFO on one CPU, so each runs until it blocks. */
static int hold(void *arg)
{
	struct duel *duel = arg;

	for (wait_for_completion(&duel->again); duel->way; wait_for_completion(&duel->again)) {
		duel->way->hold();
		complete(&duel->held);
		wait_for_completion(&duel->asking);
		duel->way->release();
		duel->released = ktime_get_ns();
	}
	kthread_complete_and_exit(&duel->held, 0);
}

static void sleep(struct duel *duel, u64 *whole, u64 *held)
{
	u64 start, end;

	complete(&duel->again);
	wait_for_completion(&duel->held);
	complete(&duel->asking);
	start = ktime_get_ns();
	duel->way->wait();
	end = ktime_get_ns();
	*whole = end - start;
	*held = end - duel->released;
}

static int sleep_often(struct duel *duel, unsigned int count, u64 *whole, u64 *held)
{
	struct task_struct *holder = kthread_create(hold, duel, "traffic_holder");

	if (IS_ERR(holder))
		return PTR_ERR(holder);
	kthread_bind(holder, raw_smp_processor_id());
	sched_set_fifo_low(holder);
	sched_set_fifo_low(current);
	wake_up_process(holder);

	while (count--)
		sleep(duel, whole++, held++);

	duel->way = NULL;
	complete(&duel->again);
	wait_for_completion(&duel->held);
	sched_set_normal(current, 0);
	return 0;
}

static void spin_often(struct duel *duel, unsigned int count, u64 *whole, u64 *held)
{
#ifdef HAVE_HRTIMER_SETUP
	hrtimer_setup_on_stack(&duel->timer, release_spinlock, CLOCK_MONOTONIC,
			       HRTIMER_MODE_REL_PINNED_HARD);
#else
	hrtimer_init_on_stack(&duel->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	duel->timer.function = release_spinlock;
#endif
	while (count--)
		spin(duel, whole++, held++);
	hrtimer_cancel(&duel->timer);
	destroy_hrtimer_on_stack(&duel->timer);
}

static int compare(const void *a, const void *b)
{
	return (*(u64 *)a > *(u64 *)b) - (*(u64 *)a < *(u64 *)b);
}

static u64 median(u64 *samples, unsigned int count)
{
	sort(samples, count, sizeof(*samples), compare, NULL);
	return samples[count / 2];
}

int traffic_cost(const struct traffic_request *req, struct seq_buf *reply)
{
	struct duel duel = {
		.way = traffic_find_lock(req->name),
		.again = COMPLETION_INITIALIZER_ONSTACK(duel.again),
		.held = COMPLETION_INITIALIZER_ONSTACK(duel.held),
		.asking = COMPLETION_INITIALIZER_ONSTACK(duel.asking),
		.ahead = _Q_LOCKED_VAL,
	};
	unsigned int count = req->count;
	int err = 0;
	u64 *whole;

	if (!duel.way)
		return -ENOENT;
	if (count > MAX_SAMPLES)
		return -EINVAL;
	whole = kcalloc(2 * count, sizeof(*whole), GFP_KERNEL);
	if (!whole)
		return -ENOMEM;

	/* The task is about to exit, and so need not be let go again. */
	set_cpus_allowed_ptr(current, cpumask_of(raw_smp_processor_id()));
	if (!strcmp(req->name, "raw_spinlock"))
		duel.ahead |= _Q_PENDING_VAL;
	if (duel.way->sleeps)
		err = sleep_often(&duel, count, whole, whole + count);
	else if (!strcmp(req->name, "raw_spinlock") || !strcmp(req->name, "spinlock_first"))
		spin_often(&duel, count, whole, whole + count);
	else
		err = -EOPNOTSUPP;

	seq_buf_printf(reply, "whole=%llu held=%llu", median(whole, count),
		       median(whole + count, count));
	kfree(whole);
	return err;
}
