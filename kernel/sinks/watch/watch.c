// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a watch, and its thread. No hook sees a wait grow long, so the thread looks at the
 * waits in flight several times within the threshold. The thread also wakes the reader for the
 * probes, which may not.
 *
 * The thread is a real-time task of the lowest priority. A work item or an ordinary task could be
 * starved by the very task that causes a stall, and on PREEMPT_RT so could its timer.
 */
#include <linux/kthread.h>
#include <linux/vmalloc.h>

#include "core/tracker.h"
#include "lib/store/key.h"
#include "sinks/watch/notices.h"
#include "sinks/watch/watch.h"

#define LOOKS_PER_THRESHOLD	4
#define LEAST_PERIOD_NS		(2 * NSEC_PER_MSEC)
#define MOST_PERIOD_NS		(100 * NSEC_PER_MSEC)

/* One look covers the time after @before, up to @now. */
struct look {
	const struct lockcon_recording *rec;
	u64 before;
	u64 now;
};

static bool covers(const struct look *look, u64 time)
{
	return time > look->before && time <= look->now;
}

/* The tracker will cancel such a wait unless its task sleeps in it. */
static bool is_wait(const struct lockcon_wait *wait, const struct task_struct *task)
{
	return !(wait->flags & LOCKCON_MAYBE_FREE) || wait->sleeps != (u32)READ_ONCE(task->nvcsw);
}

/* Reports @wait if it has just become long, or half as long. @live is NULL if it is blocked. */
static void check(const struct look *look, const struct lockcon_wait *wait,
		  const struct lockcon_wait *live, u32 flags)
{
	const struct lockcon_recording *rec = look->rec;
	bool passed = covers(look, wait->start + rec->watch->over);
	struct task_struct *task;

	if (!passed && !covers(look, wait->start + rec->watch->over / 2))
		return;
	rcu_read_lock();
	task = lockcon_waiter_of(wait);
	if (task && (!live || (lockcon_watch_wants(rec, wait, task) && is_wait(wait, task)))) {
		if (passed)
			lockcon_notice_passed(rec, wait, live, task, flags);
		WRITE_ONCE(rec->watch->news, true);
	}
	rcu_read_unlock();
	cond_resched();
}

static void check_tracked(const struct lockcon_wait *wait, const struct lockcon_wait *live,
			  void *look)
{
	check(look, wait, live, 0);
}

static void check_set(const struct look *look, unsigned int set)
{
	struct lockcon_sleepers *sleepers = &look->rec->watch->sleepers;
	struct lockcon_sleeper sleeper;
	unsigned int i;

	for (i = set * LOCKCON_SLEEPER_WAYS; i < (set + 1) * LOCKCON_SLEEPER_WAYS; i++) {
		if (READ_ONCE(sleepers->owners[i]) &&
		    lockcon_sleeper_copy(&sleeper, &sleepers->entries[i]) && sleeper.blocked &&
		    sleeper.wanted)
			check(look,
			      &(struct lockcon_wait){ .start = sleeper.start, .pid = sleeper.pid },
			      NULL, lockcon_sleeper_flags(&sleeper));
	}
}

static void check_blocked(const struct look *look)
{
	const atomic_t *count = lockcon_sleepers_in_set, *end = count + LOCKCON_NR_SLEEPER_SETS;

	for (; count < end; count++)
		if (unlikely(atomic_read(count)))
			check_set(look, count - lockcon_sleepers_in_set);
}

/* @rec outlives the thread, which lockcon_watch_stop() waits for. */
static int keep_watch(void *rec)
{
	struct look look = { rec };
	struct lockcon_watch *watch = look.rec->watch;
	ktime_t period = clamp_t(u64, watch->over / LOOKS_PER_THRESHOLD, LEAST_PERIOD_NS,
				 MOST_PERIOD_NS);

	while (!kthread_should_stop()) {
		look.before = look.now;
		look.now = lockcon_now();
		/* Only a halt stops the tracker under a watch. The next fetch reports the halt. */
		if (READ_ONCE(lockcon_tracker_generation)) {
			lockcon_tracker_for_each(check_tracked, &look);
			check_blocked(&look);
		} else {
			WRITE_ONCE(watch->news, true);
		}
		if (READ_ONCE(watch->news))
			wake_up_interruptible(watch->readers);

		set_current_state(TASK_IDLE);
		if (!kthread_should_stop())
			schedule_hrtimeout(&period, HRTIMER_MODE_REL);
		__set_current_state(TASK_RUNNING);
	}
	return 0;
}

/* Makes @rec a watch. @readers must outlive it. Call lockcon_watch_free() even if this fails. */
int lockcon_watch_init(struct lockcon_recording *rec, u64 over, wait_queue_head_t *readers)
{
	struct lockcon_watch *watch = vzalloc(sizeof(*watch));
	struct task_struct *thread;

	if (!watch)
		return -ENOMEM;
	rec->watch = watch;
	watch->over = over;
	watch->readers = readers;
	watch->types = rec->types;
	rec->types = 0;
	lockcon_filter_leave_out_current(&rec->filter);
	if (rec->user_stacks)
		rec->user_stacks->least = over / 2;
	if (lockcon_mailbox_init(&watch->box, LOCKCON_NR_NOTICES,
				 sizeof(struct lockcon_raw_notice)))
		return -ENOMEM;

	thread = kthread_create(keep_watch, rec, "lockcon-watch");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	sched_set_fifo_low(thread);
	watch->thread = thread;
	return 0;
}

void lockcon_watch_start(struct lockcon_watch *watch)
{
	wake_up_process(watch->thread);
}

void lockcon_watch_stop(struct lockcon_watch *watch)
{
	if (watch->thread)
		kthread_stop(watch->thread);
	watch->thread = NULL;
}

/* No probe may be using @watch. */
void lockcon_watch_free(struct lockcon_watch *watch)
{
	unsigned int i;

	if (!watch)
		return;
	lockcon_watch_stop(watch);
	for (i = 0; i < LOCKCON_NR_SLEEPERS; i++)
		if (watch->sleepers.owners[i])
			lockcon_sleeper_free(&watch->sleepers, &watch->sleepers.entries[i]);
	lockcon_mailbox_free(&watch->box);
	vfree(watch);
}
