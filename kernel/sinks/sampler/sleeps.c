// SPDX-License-Identifier: GPL-2.0
/*
 * The interruptible sleeps. A task switch cannot afford to tell a forced one from one by choice, so
 * the stack is read only of a sleep that has spanned an instant: by its waker, or by a sweep of the
 * table of tasks while it lasts. A forced sleep is a blocked wait from then on.
 *
 * A sleep by choice, on a futex for one, is sampled only if its waker has been held up meanwhile
 * and has been busy ever since. So a convoy on a user's mutex has samples, and an idle pool has
 * none.
 */
#include "core/guard.h"
#include "core/task_state.h"
#include "core/ticks.h"
#include "lib/sleeps/sleeps.h"
#include "lib/unwind/task_stack.h"
#include "lib/user/call.h"
#include "sinks/sampler/cpus.h"
#include "sinks/sampler/sleeps.h"

#define SWEEP_EVERY_NS	(100 * NSEC_PER_MSEC)
/* On a busy machine, a sweep leaves a younger sleep to its waker. */
#define YOUNG_NS	(20 * NSEC_PER_MSEC)
/* An instant visits this many entries at most, and reads this many stacks. */
#define MAX_VISITS	2048
#define MAX_STACKS	32
/* A watch leaves out shorter sleeps for an event. */
#define WATCHED_EVENT_NS (10 * NSEC_PER_MSEC)
/* One sample stands for this much of a task's sleep by choice, or more. */
#define SLEPT_NS	(100 * NSEC_PER_MSEC)

/* The sleep began after the instant that the entry has, whatever the cheap clock says. */
static u64 start_of_sleep(const struct lockcon_task *entry, u64 now)
{
	u64 length = lockcon_ticks_to_ns(lockcon_elapsed(READ_ONCE(entry->left), lockcon_ticks()));

	return max(now - min(length, now - lockcon_instants.started), READ_ONCE(entry->since) + 1);
}

static enum lockcon_call_sort sort_of_call(struct task_struct *task)
{
	return lockcon_sort_of_call(lockcon_call_of(task));
}

static bool may_be_forced(struct task_struct *task)
{
	enum lockcon_call_sort sort = sort_of_call(task);

	return lockcon_is_user_task(task) && sort != LOCKCON_CALL_PATIENT &&
	       sort != LOCKCON_CALL_FOR_EVENT;
}

static bool is_forced(struct task_struct *task)
{
	unsigned long ips[LOCKCON_SLEEP_FRAMES];
	bool in_lock;

	return lockcon_sleep_of(ips, lockcon_task_stack(task, ips, ARRAY_SIZE(ips), &in_lock));
}

/* Makes a sleep that is only ASLEEP either BLOCKED or CHOSEN. */
static void settle(struct lockcon_task *entry, bool forced, u64 now)
{
	u64 began = start_of_sleep(entry, now);

	if (forced) {
		WRITE_ONCE(entry->memory_work, 0);
		lockcon_task_force(entry, LOCKCON_TASK_BLOCKED, began);
	} else {
		WRITE_ONCE(entry->began, began);
		WRITE_ONCE(entry->state, LOCKCON_TASK_ASLEEP | LOCKCON_TASK_CHOSEN);
	}
}

static bool is_followed_by_choice(struct task_struct *task)
{
	const struct lockcon_recording *rec;

	lockcon_for_each_stream(rec)
		if (rec->user_stacks && lockcon_follows_choices(rec) &&
		    lockcon_filter_watches(&rec->filter, task))
			return lockcon_is_user_task(task);
	return false;
}

/* For a sleep that goes on. The pi_lock keeps off the wakeup, and keeps the stack alive. */
static void examine(struct lockcon_task *entry, struct task_struct *task)
{
	unsigned long flags;

	if (!raw_spin_trylock_irqsave(&task->pi_lock, flags))
		return;
	if (READ_ONCE(entry->state) == LOCKCON_TASK_ASLEEP && READ_ONCE(entry->task) == task &&
	    !task_is_running(task) && !(READ_ONCE(task->__state) & (TASK_WAKING | TASK_DEAD)) &&
	    !READ_ONCE(task->on_cpu)) {
		lockcon_stack_is_pinned(task);
		settle(entry, may_be_forced(task) && is_forced(task), lockcon_now());
		lockcon_stack_is_pinned(NULL);
		if (entry->state & LOCKCON_TASK_CHOSEN && is_followed_by_choice(task))
			lockcon_task_force(entry, entry->state | LOCKCON_TASK_NOTED, entry->began);
	}
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
}

/* When the blocked wait of @task began, as its sample will say; 0 if that is not known. */
u64 lockcon_blocked_since(struct task_struct *task)
{
	struct lockcon_task *entry = lockcon_task_find(task);

	if (entry && READ_ONCE(entry->state) == LOCKCON_TASK_ASLEEP)
		examine(entry, task);
	if (!entry || !(READ_ONCE(entry->state) & LOCKCON_TASK_BLOCKED))
		return 0;
	return READ_ONCE(entry->began);
}

/*
 * For each instant, which has found the machine idle unless @is_active. Returns whether more
 * instants are needed to finish.
 */
bool lockcon_sweep_sleeps(struct lockcon_sweep *sweep, bool is_active, u64 now)
{
	unsigned int nr = lockcon_tasks.nr, i = sweep->cursor, visits = 0, stacks = 0;

	if (!i && (!sweep->is_needed || (is_active && now < sweep->next))) {
		sweep->is_needed |= is_active;
		return false;
	}
	sweep->is_needed = is_active || (i && sweep->is_needed);
	for (; visits < MAX_VISITS && stacks < MAX_STACKS; visits++, i++) {
		struct lockcon_task *entry;
		struct task_struct *task;

		i = find_next_bit(lockcon_tasks.used, nr, i);
		if (i == nr)
			break;
		entry = &lockcon_tasks.at[i];
		if (READ_ONCE(entry->state) != LOCKCON_TASK_ASLEEP ||
		    (is_active && lockcon_elapsed(start_of_sleep(entry, now), now) < YOUNG_NS))
			continue;
		stacks++;
		task = lockcon_task_of(entry);
		if (task)
			examine(entry, task);
	}
	sweep->cursor = i < nr ? i : 0;
	sweep->next = now + SWEEP_EVERY_NS;
	return sweep->cursor || sweep->is_needed;
}

static struct lockcon_draft *draft_sleep(const struct lockcon_recording *rec,
					 enum lockcon_sample_kind kind, struct task_struct *task,
					 u64 from, u64 now)
{
	struct lockcon_draft *draft = lockcon_draft(rec, kind, from, now);

	lockcon_draft_task(rec, draft, LOCKCON_CONTEXT_TASK, task);
	draft->raw.sample.key.call = lockcon_call_of(task);
	if (lockcon_filter_watches(&rec->filter, task))
		draft->raw.sample.flags = LOCKCON_SAMPLE_WATCHED;
	return draft;
}

static void sample_sleep(const struct lockcon_recording *rec, const struct lockcon_task *entry,
			 struct task_struct *task, u64 slept, u64 now)
{
	struct lockcon_draft *draft = draft_sleep(rec, LOCKCON_SAMPLE_SLEEP, task,
						  READ_ONCE(entry->began), now);

	draft->raw.sample.value = min(slept, lockcon_elapsed(rec->start, now));
	if (lockcon_is_stopped(task))
		draft->raw.sample.flags |= LOCKCON_SAMPLE_STOPPED;
	lockcon_draft_send(rec, draft);
}

/* @rec is about to stop, and watches @task. */
void lockcon_sample_last_sleep(const struct lockcon_recording *rec, struct lockcon_task *entry,
			       struct task_struct *task)
{
	enum lockcon_context context;
	u64 now;

	if (!lockcon_follows_choices(rec))
		return;
	examine(entry, task);
	if (!(READ_ONCE(entry->state) & LOCKCON_TASK_CHOSEN) || !lockcon_enter(&context))
		return;
	now = lockcon_now();
	sample_sleep(rec, entry, task,
		     READ_ONCE(entry->slept) + lockcon_elapsed(READ_ONCE(entry->began), now), now);
	lockcon_leave(context);
}

/* From when the current context's own hold-ups count for the sleeper of @entry; 0 if none do. */
static u64 held_up_from(enum lockcon_context context, const struct lockcon_task *entry,
			struct task_struct *task)
{
	const struct lockcon_task *own = context == LOCKCON_CONTEXT_TASK ?
					 lockcon_task_find(current) : NULL;
	u64 from = own ? max(READ_ONCE(entry->began), READ_ONCE(own->busy_since)) : 0;

	/* Whoever waits for a child or a thread to end is only as slow as that one is. */
	if (!own || READ_ONCE(own->held_until) < from || current->flags & PF_EXITING ||
	    !lockcon_is_user_task(current) || !lockcon_is_user_task(task) ||
	    sort_of_call(task) == LOCKCON_CALL_PATIENT || lockcon_is_stopped(task))
		return 0;
	return from;
}

static void sample_event(struct task_struct *task, u64 from, u64 now)
{
	const struct lockcon_recording *rec;

	lockcon_for_each_stream(rec) {
		struct lockcon_draft *draft;

		if (!rec->stream->explains || !lockcon_spans_instant(rec->stream, from) ||
		    (rec->stream->over && lockcon_elapsed(from, now) < WATCHED_EVENT_NS))
			continue;
		draft = draft_sleep(rec, LOCKCON_SAMPLE_WAIT, task, from, now);
		draft->raw.sample.flags |= LOCKCON_SAMPLE_EVENT | LOCKCON_SAMPLE_BLOCKED;
		lockcon_draft_send(rec, draft);

		draft = lockcon_draft(rec, LOCKCON_SAMPLE_WAKE, from, now);
		lockcon_draft_task(rec, draft, LOCKCON_CONTEXT_TASK, current);
		draft->raw.sample.key.lock = task->start_time;
		draft->raw.sample.flags = LOCKCON_SAMPLE_BLOCKED;
		lockcon_draft_send(rec, draft);
	}
}

/* Returns whether the sleep of @task, which nothing has held up, has got a sample. */
static bool rest(struct lockcon_task *entry, struct task_struct *task, u64 now)
{
	u64 slept = READ_ONCE(entry->slept) + lockcon_elapsed(READ_ONCE(entry->began), now);
	bool stopped = lockcon_is_stopped(task), sampled = false;
	const struct lockcon_recording *rec;

	WRITE_ONCE(entry->busy_since, now);
	lockcon_for_each_stream(rec) {
		if (!stopped && (slept < SLEPT_NS || !lockcon_follows_choices(rec) ||
				 !lockcon_filter_watches(&rec->filter, task)))
			continue;
		if (!lockcon_may_sample_wake(false, now))
			break;
		sample_sleep(rec, entry, task, slept, now);
		sampled = true;
	}
	WRITE_ONCE(entry->slept, sampled ? 0 : min_t(u64, slept, NSEC_PER_SEC));
	return sampled;
}

/*
 * A sleep whose stack there is no time to read stays as it is, and so gets no sample of any kind.
 */
static void settle_at_wakeup(struct lockcon_task *entry, struct task_struct *task, u64 now)
{
	if (!may_be_forced(task)) {
		settle(entry, false, now);
	} else if (lockcon_may_sample_wake(false, now)) {
		settle(entry, is_forced(task), now);
		this_cpu_add(lockcon_sampling_time, lockcon_elapsed(now, lockcon_now()));
	} else {
		lockcon_lose(LOCKCON_LOSS_JOURNAL);
	}
}

/*
 * The current context is waking @task, whose pi_lock it holds, from an interruptible sleep that has
 * spanned an instant. If that proves to be forced, the entry is left BLOCKED. Otherwise this
 * returns the state that @task has from now on.
 */
u16 lockcon_end_sleep(enum lockcon_context context, struct lockcon_task *entry,
		      struct task_struct *task)
{
	u64 now = lockcon_now(), from;
	u16 state = 0;

	if (!lockcon_is_user_task(task))
		return 0;
	lockcon_stack_is_pinned(task);
	if (!(READ_ONCE(entry->state) & LOCKCON_TASK_CHOSEN))
		settle_at_wakeup(entry, task, now);
	if (READ_ONCE(entry->state) & LOCKCON_TASK_CHOSEN) {
		from = held_up_from(context, entry, task);
		if (from && lockcon_may_sample_wake(false, now)) {
			sample_event(task, from, now);
			if (from > READ_ONCE(entry->began))
				WRITE_ONCE(entry->busy_since, from);
			WRITE_ONCE(entry->began, from);
			WRITE_ONCE(entry->held_until, now);
			state = LOCKCON_TASK_SAMPLED;
		} else if (rest(entry, task, now)) {
			state = LOCKCON_TASK_SAMPLED | LOCKCON_TASK_RESTED;
		}
	}
	lockcon_stack_is_pinned(NULL);
	return state;
}
