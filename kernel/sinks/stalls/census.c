// SPDX-License-Identifier: GPL-2.0
/*
 * Makes TASK entries. The journal gets one when a task is first seen, is renamed or exits. The
 * reader fetches one for every task as well, at the start of a run and at its end. The time that
 * a task ran, or waited for a CPU, is the difference between two entries' counters.
 */
#include "core/task_state.h"
#include "lib/store/key.h"
#include "sinks/recording/journal.h"
#include "sinks/stalls/blocked.h"
#include "sinks/stalls/census.h"

/* The scheduler's count of @task's waits for a CPU, less what switches.c has found to be false. */
static u64 true_run_delay(const struct lockcon_history *history, const struct task_struct *task)
{
	if (!history)
		return lockcon_run_delay(task);
	/* Pairs with leave() and wake_briefly(). A sleeping task's count may be false as yet. */
	if (!smp_load_acquire(&history->woken) && data_race(history->left))
		return data_race(history->true_delay); /* at worst that of a later sleep */
	return lockcon_less_false_delay(history, lockcon_run_delay(task));
}

/* Needs RCU, or preemption off. */
static void describe(const struct lockcon_recording *rec, struct task_struct *task, u64 now,
		     struct lockcon_entry2 *entry)
{
	const struct lockcon_history *history = lockcon_history_of(rec->histories, task);

	*entry = (struct lockcon_entry2){
		.time		= now,
		.pid		= task->pid,
		.what		= LOCKCON_ENTRY_TASK,
		.task		= (unsigned long)task,
		/* The scheduler may be adding to this on another CPU. */
		.wait_total	= data_race(task->se.sum_exec_runtime),
		.wait_spin	= true_run_delay(history, task),
	};
	lockcon_make_task_key(&entry->key, rec->pid_ns, task);

	/* A thread is reaped before its last switch, and its ancestors are unknown from then on. */
	if (!pid_alive(task) && rec->filter.target != LOCKCON_TARGET_ALL)
		entry->flags = LOCKCON_ENTRY_UNSURE;
	else if (lockcon_filter_watches(&rec->filter, task))
		entry->flags = LOCKCON_ENTRY_WANTED;
}

void lockcon_census_rename(const struct lockcon_recording *rec, struct lockcon_history *history,
			   struct task_struct *task, u64 now)
{
	struct lockcon_entry2 entry;

	history->cgroups = lockcon_cgroups_of(task);
	describe(rec, task, now, &entry);
	memcpy(history->comm, entry.key.comm, sizeof(history->comm));
	lockcon_journal_write(rec->journal, &entry, sizeof(entry));
}

/* The current task is leaving its CPU for good. */
void lockcon_census_exit(const struct lockcon_recording *rec, u64 now)
{
	struct lockcon_entry2 entry;

	describe(rec, current, now, &entry);
	entry.flags |= LOCKCON_ENTRY_DEAD;
	lockcon_journal_write(rec->journal, &entry, sizeof(entry));
}

/**
 * lockcon_census_next - describe the next task; may sleep
 * @rec: a recording with a brief journal
 * @pid: that of the task before, or 0; it is moved on
 * @entries: room for LOCKCON_ENTRIES_PER_TASK
 *
 * Return: how many entries there are, or 0 after the last task. A task that has been blocked
 * since before @rec started has a BLOCK entry after its TASK entry.
 */
unsigned int lockcon_census_next(const struct lockcon_recording *rec, pid_t *pid,
				 struct lockcon_entry2 *entries)
{
	struct task_struct *task;
	unsigned int nr = 0;

	do {
		cond_resched();
		rcu_read_lock();
		task = lockcon_next_task(pid);
		/* A zombie's last entry is in the journal, or is about to be. */
		if (task && !READ_ONCE(task->exit_state)) {
			describe(rec, task, lockcon_now(), &entries[nr++]);
			if (rec->stalls && !lockcon_history_of(rec->histories, task))
				nr += lockcon_describe_if_blocked(rec, task, &entries[nr]);
		}
		rcu_read_unlock();
	} while (task && !nr);
	return nr;
}
