// SPDX-License-Identifier: GPL-2.0
/*
 * Sends each scheduler event to the journals, or for a brief journal to the task's history.
 * Idle tasks are left out, since an idle task holds a lock only while it runs.
 */
#include "core/task_slot.h"
#include "core/task_state.h"
#include "sinks/recording/journal.h"
#include "sinks/stalls/blocked.h"
#include "sinks/stalls/census.h"
#include "sinks/stalls/history.h"
#include "sinks/stalls/switches.h"

#define LEAST_FALSE_DELAY_NS	NSEC_PER_MSEC

static noinline void journal_leaving(const struct lockcon_recording *rec,
				     const struct lockcon_switch *event,
				     const struct lockcon_frame *from, u64 now)
{
	if (!(event->flags & LOCKCON_ENTRY_DEAD))
		lockcon_history_hand_over(rec, now);
	if (rec->stalls && !(event->flags & (LOCKCON_ENTRY_DEAD | LOCKCON_ENTRY_RUNNABLE)))
		lockcon_note_sleep(rec, event->blocks, from, now);
	lockcon_journal_sched(rec->journal, LOCKCON_ENTRY_OFF_CPU, now, event->prev->pid,
			      event->prev_queue, event->flags);
}

static __always_inline void leave(const struct lockcon_recording *rec,
				  const struct lockcon_switch *event,
				  const struct lockcon_frame *from, u64 now)
{
	struct lockcon_history *history = lockcon_history_of(rec->histories, event->prev);
	bool live = !history || (event->blocks && rec->stalls) || lockcon_slot_of(event->prev);

	if (unlikely(event->flags & LOCKCON_ENTRY_DEAD)) {
		lockcon_census_exit(rec, now);
		journal_leaving(rec, event, from, now);
		if (history)
			lockcon_history_release(rec->histories, history);
		return;
	}

	history = history ?: lockcon_history_claim(rec->histories, event->prev);
	if (likely(history)) {
		lockcon_census_update(rec, history, event->prev, now);
		history->flags = event->flags;
		history->live = live;
		history->cpu = smp_processor_id();
		history->queue = event->prev_queue;
		history->left = now;
		history->true_delay = lockcon_less_false_delay(history,
							       lockcon_past_run_delay(event->prev));
		/* Pairs with true_run_delay(). */
		smp_store_release(&history->woken, event->flags ? now : 0);
	}
	if (unlikely(live))
		journal_leaving(rec, event, from, now);
}

static noinline void journal_arrival(const struct lockcon_recording *rec,
				     const struct lockcon_switch *event, pid_t rival, u64 now)
{
	struct lockcon_entry2 entry __uninitialized;

	if (likely(!rival)) {
		lockcon_journal_sched(rec->journal, LOCKCON_ENTRY_ON_CPU, now, event->next->pid,
				      event->next_queue, 0);
		return;
	}
	entry = (struct lockcon_entry2){
		.time = now, .pid = event->next->pid, .what = LOCKCON_ENTRY_ON_CPU,
		.queue = event->next_queue, .key.pid = rival,
	};
	lockcon_journal_write(rec->journal, &entry, LOCKCON_UP_TO(key.pid));
}

/* This is the first that the recording sees of the task, or else the task has no history. */
static noinline void first_arrival(const struct lockcon_recording *rec,
				   const struct lockcon_switch *event, u64 now)
{
	struct lockcon_history *history = lockcon_history_claim(rec->histories, event->next);
	u64 queued = lockcon_time_queued(event->next);

	if (history) {
		history->woken = now;
		lockcon_census_update(rec, history, event->next, now);
	}
	journal_arrival(rec, event,
			lockcon_rival(this_cpu_ptr(rec->histories->runs), now - queued, now), now);
}

static __always_inline void arrive(const struct lockcon_recording *rec,
				   const struct lockcon_switch *event, u64 now)
{
	struct lockcon_history *history = lockcon_history_of(rec->histories, event->next);
	u64 woken, queued;
	pid_t rival = 0;

	if (unlikely(!history)) {
		first_arrival(rec, event, now);
		return;
	}

	woken = history->woken ?: now;
	queued = lockcon_elapsed(woken, now);
	/* The task may have been moved here from the run queue on which it waited. */
	if (unlikely(queued >= LOCKCON_LEAST_RUN_NS))
		rival = lockcon_rival(per_cpu_ptr(rec->histories->runs, history->cpu), woken, now);
	history->woken = now;
	if (likely(!history->live)) {
		struct lockcon_absence *absence = lockcon_history_make_room(rec, history, now);

		absence->end = now;
		absence->asleep = lockcon_elapsed(history->left, woken);
		absence->queued = queued;
		absence->queue = history->queue;
		absence->rival = rival;
		absence->flags = history->flags;
		return;
	}
	journal_arrival(rec, event, rival, now);
	lockcon_user_stack_settle(rec->user_stacks, &history->user_stack, now);
}

static void switch_briefly(const struct lockcon_recording *rec, const struct lockcon_switch *event,
			   const struct lockcon_frame *from)
{
	u64 now = lockcon_now();

	lockcon_runs_switch(this_cpu_ptr(rec->histories->runs), event->prev->pid, event->next->pid,
			    now);
	if (event->prev->pid)
		leave(rec, event, from, now);
	if (event->next->pid)
		arrive(rec, event, now);
}

static noinline void switch_in_full(struct lockcon_journal *journal,
				    const struct lockcon_switch *event)
{
	u64 now = lockcon_now();

	if (event->prev->pid)
		lockcon_journal_sched(journal, LOCKCON_ENTRY_OFF_CPU, now, event->prev->pid,
				      event->prev_queue, event->flags);
	if (event->next->pid)
		lockcon_journal_sched(journal, LOCKCON_ENTRY_ON_CPU, now, event->next->pid,
				      event->next_queue, 0);
}

/* @from is in the scheduler. */
void lockcon_journals_switch(const struct lockcon_switch *event, const struct lockcon_frame *from)
{
	struct lockcon_recording *rec;

	lockcon_for_each_running(rec) {
		if (rec->histories)
			switch_briefly(rec, event, from);
		else if (rec->journal)
			switch_in_full(rec->journal, event);
	}
}

/*
 * From 6.12, a task can stay on its run queue for a while after it has gone to sleep. If it is
 * moved to another CPU meanwhile, the scheduler counts all of that sleep as a wait for a CPU.
 * So what its count gains between the task's last switch and its wakeup is false.
 */
static noinline void note_false_delay(struct lockcon_history *history,
				      const struct task_struct *task)
{
	u64 counted = lockcon_less_false_delay(history, lockcon_run_delay(task));
	u64 gain = lockcon_elapsed(history->true_delay, counted);

	if (gain >= LEAST_FALSE_DELAY_NS)
		history->false_delay += gain;
}

/* The recording has not seen @task fall asleep. It may only seem to have been queued for long. */
static noinline void first_wakeup(struct lockcon_histories *histories, struct task_struct *task)
{
	u64 false_delay = lockcon_time_queued(task);
	struct lockcon_history *history;

	if (false_delay < LEAST_FALSE_DELAY_NS)
		return;
	history = lockcon_history_claim(histories, task);
	if (!history)
		return;
	history->live = true;
	history->cpu = task_cpu(task);
	history->woken = lockcon_now();
	history->left = history->woken;
	history->false_delay = false_delay;
}

/* Returns the time of this wakeup if the journal needs an entry for it, or else 0. */
static u64 wake_briefly(struct lockcon_histories *histories, struct task_struct *task, u64 queue,
			u16 flags)
{
	struct lockcon_history *history = lockcon_history_of(histories, task);
	u64 now;

	if (unlikely(!history)) {
		first_wakeup(histories, task);
		return lockcon_now();
	}
	/* A task that is running or is queued already can be woken too, to no effect. */
	if (history->woken)
		return 0;
	now = lockcon_now();
	if (unlikely(now - history->left >= LEAST_FALSE_DELAY_NS))
		note_false_delay(history, task);
	/* Pairs with true_run_delay(). */
	smp_store_release(&history->woken, now);
	history->flags |= flags;
	history->cpu = task_cpu(task);
	history->queue = queue;
	return history->live ? now : 0;
}

void lockcon_journals_wakeup(struct task_struct *task, u64 queue)
{
	u16 flags = lockcon_in_iowait(task) ? LOCKCON_ENTRY_IO : 0;
	struct lockcon_recording *rec;
	u64 now;

	lockcon_for_each_running(rec) {
		if (rec->histories)
			now = wake_briefly(rec->histories, task, queue, flags);
		else
			now = rec->journal ? lockcon_now() : 0;
		if (now)
			lockcon_journal_sched(rec->journal, LOCKCON_ENTRY_WAKEUP, now, task->pid,
					      queue, flags);
	}
}
