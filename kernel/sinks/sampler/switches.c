// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the samples of the time that a task spends off its CPU. Each is made as its interval ends,
 * and only if that has spanned an instant or is long. sleeps.c has the sleeps by choice.
 *
 * The waker describes a blocked wait, since the sleeper's entry is still in its wait queue then,
 * and that link keeps the awaited object alive. The waker holds the sleeper's pi_lock.
 */
#include <linux/kdev_t.h>

#include "core/tracker.h"
#include "lib/unwind/caller.h"
#include "lib/user/call.h"
#include "lib/user/user_stacks.h"
#include "sinks/sampler/census.h"
#include "sinks/sampler/instants.h"
#include "sinks/sampler/sleeps.h"
#include "sinks/sampler/switches.h"
#include "sinks/sampler/user.h"
#include "sinks/sampler/waits.h"
#include "sinks/stream/stream.h"

#define WAKER_FRAMES	12

/* A task with no entry has no samples, and must not be taken to have been asleep. */
static void lose_task(u64 since)
{
	const struct lockcon_recording *rec;

	lockcon_lose(LOCKCON_LOSS_NO_SLOT);
	lockcon_for_each_stream(rec)
		lockcon_stream_lose(rec->stream, max(since, rec->start));
}

/* The run queue's lock, or the task's pi_lock, keeps @task alive. */
static struct lockcon_task *entry_of(struct task_struct *task)
{
	struct lockcon_task *entry = lockcon_task_find(task);

	if (unlikely(!entry)) {
		entry = lockcon_census_enrol(task) ?: lockcon_task_find(task);
		if (!entry)
			lose_task(task->start_time);
	}
	/* A thread that calls exec takes over the pid of its leader. */
	if (entry && unlikely(READ_ONCE(entry->pid) != task->pid))
		WRITE_ONCE(entry->pid, task->pid);
	return entry;
}

/* @now is set if the task is going into an uninterruptible sleep. */
static void leave(unsigned int state, u64 latest, u64 now)
{
	const struct lockcon_wait *wait = state == TASK_RUNNING ? NULL : lockcon_current_wait();
	struct lockcon_task *entry = entry_of(current);

	if (!entry)
		return;
	if (state == TASK_DEAD) {
		lockcon_census_exit(entry);
		lockcon_task_release(entry);
		return;
	}
	WRITE_ONCE(entry->since, latest);
	entry->cpu = smp_processor_id();
	if (wait) {
		lockcon_task_force(entry, LOCKCON_TASK_IN_WAIT, wait->start);
	} else if (lockcon_is_blocked(state)) {
		WRITE_ONCE(entry->memory_work, lockcon_memory_work());
		lockcon_task_force(entry, LOCKCON_TASK_BLOCKED, now);
	} else if (state != TASK_RUNNING) {
		WRITE_ONCE(entry->left, lockcon_ticks());
		WRITE_ONCE(entry->state, LOCKCON_TASK_ASLEEP);
	} else if (lockcon_task_throttled(current)) {
		WRITE_ONCE(entry->state, LOCKCON_TASK_PREEMPTED | LOCKCON_TASK_QUOTA);
	} else {
		WRITE_ONCE(entry->state, LOCKCON_TASK_PREEMPTED);
	}
}

static void sample_queued(struct task_struct *task, const struct lockcon_task *entry, u16 state,
			  unsigned long group)
{
	u64 from = READ_ONCE(entry->since) + 1;
	const struct lockcon_recording *rec;

	lockcon_for_each_stream(rec) {
		struct lockcon_draft *draft;
		struct lockcon_sample *sample;

		if (!lockcon_spans_instant(rec->stream, from))
			continue;
		draft = lockcon_draft(rec, LOCKCON_SAMPLE_QUEUED, from, lockcon_latest_instant());
		sample = &draft->raw.sample;
		lockcon_draft_task(rec, draft, LOCKCON_CONTEXT_TASK, task);
		if (state & LOCKCON_TASK_PREEMPTED)
			sample->cpu = entry->cpu;
		if (task->nr_cpus_allowed < num_online_cpus())
			sample->flags |= LOCKCON_SAMPLE_PINNED;
		if (state & LOCKCON_TASK_QUOTA)
			sample->flags |= LOCKCON_SAMPLE_QUOTA;
		if (lockcon_filter_watches(&rec->filter, task))
			sample->flags |= LOCKCON_SAMPLE_WATCHED;
		sample->value = lockcon_queue_on(group, sample->cpu);
		lockcon_draft_send(rec, draft);
	}
}

/* Returns whether the blocked wait of @task, which ended at @end, has got a sample. */
static bool sample_blocked(const struct lockcon_recording *rec, struct task_struct *task,
			   const struct lockcon_task *entry, u64 end)
{
	struct lockcon_wait wait = { .start = READ_ONCE(entry->began), .pid = task->pid };
	u32 flags;

	wait.time = lockcon_elapsed(wait.start, end);
	if (!lockcon_wait_needs_sample(rec, &wait, task, &flags))
		return false;
	lockcon_sample_blocked(rec, task, &wait, flags | READ_ONCE(entry->memory_work));
	return true;
}

/* A task that no waker has been seen for was woken as it left its CPU, and so never slept. */
static void arrive(struct task_struct *next, u64 latest, unsigned long group)
{
	struct lockcon_task *entry = entry_of(next);
	const struct lockcon_recording *rec;
	u16 state;

	if (!entry)
		return;
	state = READ_ONCE(entry->state);
	WRITE_ONCE(entry->state, 0);
	if (READ_ONCE(entry->since) < latest) {
		sample_queued(next, entry, state, group);
		WRITE_ONCE(entry->held_until, latest);
	}
	/* The stack is still that of the wait, but the awaited object is no longer kept alive. */
	if (state & LOCKCON_TASK_UNTOLD) {
		lockcon_for_each_stream(rec)
			sample_blocked(rec, next, entry, READ_ONCE(entry->woken));
	}
	if (state & LOCKCON_TASK_SAMPLED)
		lockcon_user_stack_after_switch(next, state & LOCKCON_TASK_RESTED ?
						LOCKCON_SLEEPER : LOCKCON_WAITER,
						READ_ONCE(entry->began));
}

/* The current task leaves its CPU to @next, whose task group is at @group. */
void lockcon_sample_switch(struct task_struct *next, unsigned int prev_state, unsigned long group)
{
	struct lockcon_cpu *cpu = this_cpu_ptr(&lockcon_cpus);
	u64 now = lockcon_is_blocked(prev_state) ? lockcon_now() : 0;

	lockcon_instants_catch_up(now);
	if (cpu->sampled != lockcon_latest_instant())
		lockcon_sample_cpu(NULL);
	WRITE_ONCE(cpu->busy, !!next->pid);
	if (cpu->switched != cpu->sampled)
		smp_store_mb(cpu->switched, cpu->sampled);	/* pairs with take_instant() */
	lockcon_instants_rouse();
	if (current->pid)
		leave(prev_state, cpu->sampled, now);
	if (next->pid)
		arrive(next, cpu->sampled, group);
}

/*
 * A driver or a filesystem may hand a completed request to a kernel thread, which then wakes the
 * waiter, or the next such thread. So the device of the completion that woke it is a fair guess.
 */
static dev_t device_passed_on(enum lockcon_context context)
{
	bool is_kthread = context == LOCKCON_CONTEXT_TASK && current->flags & PF_KTHREAD;
	const struct lockcon_task *own = is_kthread ? lockcon_task_find(current) : NULL;

	return own ? READ_ONCE(own->device) : 0;
}

/*
 * The current context is ending the sleep of @sleeper, in a @wait whose lock is 0 if blocked.
 * Without @from, the sample has no stacks.
 */
static void sample_waker(const struct lockcon_recording *rec, enum lockcon_context context,
			 struct task_struct *sleeper, const struct lockcon_wait *wait, u64 now,
			 dev_t device, const struct lockcon_frame *from)
{
	struct lockcon_draft *draft = lockcon_draft(rec, LOCKCON_SAMPLE_WAKE, wait->start, now);
	struct lockcon_sample *sample = &draft->raw.sample;
	struct lockcon_user_stacks *stacks = from ? rec->user_stacks : NULL;
	u64 length = lockcon_elapsed(wait->start, now);

	lockcon_draft_task(rec, draft, context, current);
	if (from)
		draft->nr_ips = lockcon_callers(from, draft->raw.ips, WAKER_FRAMES);
	sample->key.lock = wait->lock ?: sleeper->start_time;
	sample->key.type = wait->type;
	sample->flags = wait->lock ? 0 : LOCKCON_SAMPLE_BLOCKED;
	if (context == LOCKCON_CONTEXT_TASK) {
		sample->key.call = lockcon_call_of(current);
		if (stacks && lockcon_gets_details(rec->stream, length))
			sample->key.user_stack = lockcon_user_stack_take(stacks, LOCKCON_HOLDER,
									 length, now);
	}
	if (!device) {
		device = device_passed_on(context);
		sample->flags |= LOCKCON_SAMPLE_GUESS;
	}
	/*
	 * A sleep that is not for I/O may have been ended by something else just after a
	 * completion.
	 */
	if (!lockcon_in_iowait(sleeper))
		sample->flags |= LOCKCON_SAMPLE_GUESS | LOCKCON_SAMPLE_EVENT;
	sample->value = new_encode_dev(device);
	lockcon_draft_send(rec, draft);
}

/* Returns the state that @task has from now on. */
static u16 end_forced_sleep(enum lockcon_context context, struct task_struct *task,
			    struct lockcon_task *entry, bool blocked, dev_t device,
			    const struct lockcon_frame *from)
{
	struct lockcon_wait wait = { .start = READ_ONCE(entry->began) };
	u64 slept_from = READ_ONCE(entry->since) + 1, now = lockcon_now();
	const struct lockcon_recording *rec;
	bool asked = false;
	u16 state = 0;

	if (!blocked && !lockcon_tracker_copy_sleep(task, &wait))
		return 0;
	lockcon_instants_catch_up(now);
	wait.time = lockcon_elapsed(wait.start, now);
	lockcon_for_each_stream(rec) {
		if (!lockcon_is_sampled(rec->stream, blocked ? wait.start : slept_from,
					wait.time) &&
		    !(lockcon_stream_may_be_worst(rec->stream, wait.lock, wait.time) &&
		      lockcon_stream_wants(rec, &wait, task)))
			continue;
		if (!asked && !lockcon_may_sample_wake(true, now))
			from = NULL;
		asked = true;
		if (blocked && from && !sample_blocked(rec, task, entry, now))
			continue;
		if (blocked)
			state = LOCKCON_TASK_SAMPLED | (from ? 0 : LOCKCON_TASK_UNTOLD);
		sample_waker(rec, context, task, &wait, now, device, from);
	}
	WRITE_ONCE(entry->woken, now);
	if (asked)
		WRITE_ONCE(entry->held_until, now);
	return state;
}

/* The current context is waking @task. @device is that of an I/O that it has just ended, or 0. */
void lockcon_sample_waking(enum lockcon_context context, struct task_struct *task, dev_t device,
			   const struct lockcon_frame *from)
{
	struct lockcon_task *entry = task->pid && task != current ? entry_of(task) : NULL;
	u16 state = entry ? READ_ONCE(entry->state) : 0, woken = 0;

	/* No switch is seen on a CPU that is going offline, so a sleep may have been missed. */
	if (!entry ||
	    (!(state & (LOCKCON_TASK_ASLEEP | LOCKCON_TASK_FORCED)) && READ_ONCE(task->on_rq)))
		return;
	if (state & LOCKCON_TASK_ASLEEP &&
	    lockcon_ticks() >= READ_ONCE(lockcon_instants.next_ticks))
		lockcon_instants_catch_up(lockcon_now());
	if (state & LOCKCON_TASK_ASLEEP && READ_ONCE(entry->since) < lockcon_latest_instant()) {
		woken = lockcon_end_sleep(context, entry, task);
		state = READ_ONCE(entry->state);
	}
	if (state & LOCKCON_TASK_FORCED)
		woken = end_forced_sleep(context, task, entry, state & LOCKCON_TASK_BLOCKED, device,
					 from);
	WRITE_ONCE(entry->device, device ?: device_passed_on(context));
	WRITE_ONCE(entry->since, lockcon_latest_instant());
	WRITE_ONCE(entry->state, woken);
}
