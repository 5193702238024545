// SPDX-License-Identifier: GPL-2.0
/*
 * The sampler's thread does what an interrupt may not. It takes the user stack of a wait that has
 * become long, and it wakes the readers of watches. It sleeps until an instant finds such work.
 *
 * The thread is a real-time task of the lowest priority. A work item or an ordinary task could be
 * starved by the very task that causes a stall.
 */
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "core/tracker.h"
#include "lib/store/tasks.h"
#include "lib/user/user_stacks.h"
#include "sinks/sampler/thread.h"
#include "sinks/sampler/user.h"

/* It exists from before the first instant until after the last. */
static struct task_struct *thread;
static bool has_work;

/* When the wait of @entry becomes long for @rec; 0 if the thread has looked at it since then. */
u64 lockcon_notice_due(const struct lockcon_recording *rec, const struct lockcon_task *entry)
{
	u64 due = max(READ_ONCE(entry->began) + rec->stream->notice_ns, rec->start);

	if (READ_ONCE(entry->state) & LOCKCON_TASK_NOTED && !lockcon_follows_choices(rec))
		return 0;
	return due > READ_ONCE(entry->noticed) ? due : 0;
}

/* Tells the watches that want the wait of @task. Returns whether its user stack is wanted. */
static bool announce(struct lockcon_task *entry, struct task_struct *task, enum lockcon_party party,
		     u64 began, u64 now)
{
	u64 length = lockcon_elapsed(began, now), due;
	const struct lockcon_recording *rec;
	struct lockcon_wait wait;
	bool needs_stack = false;

	if (!lockcon_tracker_copy_sleep(task, &wait))
		wait = (struct lockcon_wait){};
	lockcon_for_each_stream(rec) {
		due = lockcon_notice_due(rec, entry);
		if (!due || due > now)
			continue;
		if (party == LOCKCON_WAITER && rec->stream->over &&
		    lockcon_stream_wants(rec, &wait, task))
			WRITE_ONCE(rec->stream->news, true);
		needs_stack |= lockcon_wants_user_stack(rec, task, party, length, now);
	}
	return needs_stack;
}

static void notice(struct lockcon_task *entry)
{
	u64 began = READ_ONCE(entry->began), now = lockcon_now();
	u16 state = READ_ONCE(entry->state);
	enum lockcon_party party = state & LOCKCON_TASK_NOTED ? LOCKCON_SLEEPER : LOCKCON_WAITER;
	struct task_struct *task;

	if (!(state & LOCKCON_TASK_FOLLOWED))
		return;
	rcu_read_lock();
	preempt_disable();
	task = lockcon_task_of(entry);
	task = task && announce(entry, task, party, began, now) ? get_task_struct(task) : NULL;
	WRITE_ONCE(entry->noticed, now);
	preempt_enable();
	rcu_read_unlock();
	if (task) {
		lockcon_user_stack_of_sleeper(task, party, began);
		put_task_struct(task);
	}
}

/* A recording, and so its queue of readers, is freed only a grace period after it has stopped. */
static void wake_readers(void)
{
	const struct lockcon_recording *rec;

	rcu_read_lock();
	lockcon_for_each_listed(rec) {
		struct lockcon_stream *stream = rec->stream;

		if (!stream || !stream->over)
			continue;
		if (READ_ONCE(stream->crowded))
			WRITE_ONCE(stream->news, true);
		if (READ_ONCE(stream->news))
			wake_up_interruptible(stream->readers);
	}
	rcu_read_unlock();
}

/* The table of tasks outlives the thread. */
static int work(void *unused)
{
	unsigned int i;

	while (!kthread_should_stop()) {
		smp_store_mb(has_work, false);	/* pairs with lockcon_thread_wake() */
		for_each_set_bit(i, lockcon_tasks.forced, lockcon_tasks.nr) {
			notice(&lockcon_tasks.at[i]);
			cond_resched();
		}
		wake_readers();

		set_current_state(TASK_IDLE);
		if (!READ_ONCE(has_work) && !kthread_should_stop())
			schedule();
		__set_current_state(TASK_RUNNING);
	}
	return 0;
}

/* For the timer's interrupt. */
void lockcon_thread_wake(void)
{
	WRITE_ONCE(has_work, true);
	wake_up_process(thread);
}

int lockcon_thread_start(void)
{
	thread = kthread_create(work, NULL, "lockcon-sampler");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	sched_set_fifo_low(thread);
	wake_up_process(thread);
	return 0;
}

void lockcon_thread_stop(void)
{
	kthread_stop(thread);
}
