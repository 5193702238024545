// SPDX-License-Identifier: GPL-2.0
/* Gives each task its entry, and adds up the time for which a recording has watched tasks. */
#include "core/task_state.h"
#include "core/tracker.h"
#include "lib/objects/peek.h"
#include "sinks/sampler/census.h"
#include "sinks/sampler/sleeps.h"
#include "sinks/stream/stream.h"

static void note_watched(const struct lockcon_recording *rec, struct lockcon_task *entry,
			 struct task_struct *task)
{
	clear_bit(LOCKCON_COUNTED_BY(rec->index), &entry->marks);
	assign_bit(LOCKCON_WATCHED_BY(rec->index), &entry->marks,
		   lockcon_filter_watches(&rec->filter, task));
}

/*
 * Gives @task, which the caller keeps alive, an entry with its present state. Returns NULL if it
 * gets none. A wait that was going on before anybody looked counts from now.
 */
struct lockcon_task *lockcon_census_enrol(struct task_struct *task)
{
	struct lockcon_task *entry = lockcon_task_claim(task, task->start_time);
	unsigned int state = READ_ONCE(task->__state);
	const struct lockcon_recording *rec;
	struct lockcon_wait wait;

	if (!entry)
		return NULL;
	lockcon_for_each_stream(rec)
		note_watched(rec, entry, task);
	if (state == TASK_RUNNING || state & (TASK_WAKING | TASK_NEW) || READ_ONCE(task->on_cpu))
		return entry;

	WRITE_ONCE(entry->memory_work, 0);
	if (lockcon_tracker_copy_sleep(task, &wait))
		lockcon_task_force(entry, LOCKCON_TASK_IN_WAIT, wait.start);
	else if (lockcon_is_blocked(state))
		lockcon_task_force(entry, LOCKCON_TASK_BLOCKED, lockcon_now());
	else
		WRITE_ONCE(entry->state, LOCKCON_TASK_ASLEEP);
	return entry;
}

/* The task's exit and the recording's stop may both come here. */
static void add_lifetime(const struct lockcon_recording *rec, struct lockcon_task *entry, u64 born)
{
	if (entry && test_and_set_bit(LOCKCON_COUNTED_BY(rec->index), &entry->marks))
		return;
	atomic64_inc(&rec->stream->nr_tasks);
	atomic64_add(lockcon_elapsed(max(born, rec->start), lockcon_now()),
		     &rec->stream->lifetimes);
}

/* A thread is reaped before its last switch, and its ancestors are unknown from then on. */
void lockcon_census_exit(struct lockcon_task *entry)
{
	const struct lockcon_recording *rec;

	lockcon_for_each_stream(rec) {
		if (rec->stream->over)
			continue;
		if (pid_alive(current) ? lockcon_filter_watches(&rec->filter, current) :
					 test_bit(LOCKCON_WATCHED_BY(rec->index), &entry->marks))
			add_lifetime(rec, entry, current->start_time);
	}
}

typedef void visit_fn(const struct lockcon_recording *rec, struct task_struct *task);

static void visit_tasks(const struct lockcon_recording *rec, visit_fn *visit)
{
	struct task_struct *task;
	pid_t pid = 0;

	do {
		rcu_read_lock();
		preempt_disable();
		task = lockcon_next_task(&pid);
		if (task && !READ_ONCE(task->exit_state))
			visit(rec, task);
		preempt_enable();
		rcu_read_unlock();
		cond_resched();
	} while (task);
}

/* The pi_lock keeps off the task's wakeup, and its last switch. */
static void enrol(const struct lockcon_recording *rec, struct task_struct *task)
{
	struct lockcon_task *entry;

	raw_spin_lock_irq(&task->pi_lock);
	entry = lockcon_task_find(task);
	if (entry)
		note_watched(rec, entry, task);
	else if (READ_ONCE(task->__state) != TASK_DEAD)
		lockcon_census_enrol(task);
	raw_spin_unlock_irq(&task->pi_lock);
}

void lockcon_census_start(const struct lockcon_recording *rec)
{
	visit_tasks(rec, enrol);
}

static void count(const struct lockcon_recording *rec, struct task_struct *task)
{
	struct lockcon_task *entry = lockcon_task_find(task);

	if (!lockcon_filter_watches(&rec->filter, task))
		return;
	add_lifetime(rec, entry, task->start_time);
	if (entry)
		lockcon_sample_last_sleep(rec, entry, task);
}

/*
 * A task wakes its parent, and may be reaped, before its last switch. Only its entry leads to it
 * then. Nothing keeps such a task alive, so it is read without faulting, and the filter's earlier
 * answer stands. The last switch clears the marks, so they must be unchanged when one is added.
 */
static void count_if_exiting(const struct lockcon_recording *rec, struct lockcon_task *entry)
{
	const struct task_struct *task = READ_ONCE(entry->task);
	const unsigned long counted = BIT(LOCKCON_COUNTED_BY(rec->index));
	const unsigned long marks = READ_ONCE(entry->marks);
	int exit_state;
	pid_t pid;
	u64 born;

	if (task && marks & BIT(LOCKCON_WATCHED_BY(rec->index)) && !(marks & counted) &&
	    lockcon_peek(exit_state, task->exit_state) && exit_state &&
	    lockcon_peek(pid, task->pid) && pid == READ_ONCE(entry->pid) &&
	    lockcon_peek(born, task->start_time) &&
	    cmpxchg(&entry->marks, marks, marks | counted) == marks)
		add_lifetime(rec, NULL, born);
}

/* A halt may free the table whenever preemption is on. */
static void count_exiting(const struct lockcon_recording *rec)
{
	struct lockcon_task *first;
	unsigned int i = 0;

	do {
		preempt_disable();
		/* Pairs with lockcon_tasks_init(). */
		first = smp_load_acquire(&lockcon_tasks.at);
		if (first)
			i = find_next_bit(lockcon_tasks.used, lockcon_tasks.nr, i);
		if (first && i < lockcon_tasks.nr)
			count_if_exiting(rec, first + i++);
		else
			first = NULL;
		preempt_enable();
		cond_resched();
	} while (first);
}

/* @rec is about to stop. */
void lockcon_census_stop(const struct lockcon_recording *rec)
{
	visit_tasks(rec, count);
	count_exiting(rec);
	rec->stream->has_lifetimes = true;
}
