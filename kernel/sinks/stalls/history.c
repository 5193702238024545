// SPDX-License-Identifier: GPL-2.0
/*
 * What a holder was doing is asked only once it releases a lock, so every task must be followed.
 * But most task switches have nothing to do with any wait. So each task's absences from its CPU
 * are kept here, in a ring, and the task hands them to the journal just before it does something
 * that a waiter may care about.
 *
 * Absences that drop out of the ring are added up, and each sum goes to the journal by itself.
 * The sums over a long hold thus stay exact. A sum does not say when its parts happened, so it is
 * of no use to a wait that begins in the middle of it. That is why no sum of several absences
 * spans more than LOCKCON_LONGEST_SUM_NS. A task that switches seldom thus costs an entry for each
 * absence, and no task that never waits costs more than one in LOCKCON_LEAST_SUM_NS, unless the
 * kind of its absences keeps changing.
 */
#include <linux/percpu.h>
#include <linux/vmalloc.h>

#include "sinks/recording/journal.h"
#include "sinks/stalls/history.h"

/* For a @task that has no history, is not running kernel code, and has its run queue locked. */
struct lockcon_history *lockcon_history_claim(struct lockcon_histories *histories,
					      const struct task_struct *task)
{
	u32 home = hash_ptr(task, LOCKCON_HISTORY_BITS), end = home + LOCKCON_HISTORY_REACH, i;

	/* The task has a history under another pid if it has exec'd, or if an exit was missed. */
	for (i = home; i < end && READ_ONCE(histories->owners[i]) != task; i++)
		;
	/* The acquire pairs with lockcon_history_release(). */
	if (i == end)
		for (i = home; i < end && (READ_ONCE(histories->owners[i]) ||
					   cmpxchg_acquire(&histories->owners[i], NULL, task)); i++)
			;
	if (i == end)
		return NULL;

	memset(&histories->at[i], 0, offsetof(struct lockcon_history, ring));
	WRITE_ONCE(histories->at[i].pid, task->pid);
	return &histories->at[i];
}

void lockcon_history_release(struct lockcon_histories *histories, struct lockcon_history *history)
{
	/* Pairs with lockcon_history_claim(). */
	smp_store_release(&histories->owners[history - histories->at], NULL);
}

static void journal_absence(const struct lockcon_recording *rec, pid_t pid, u64 time,
			    const struct lockcon_absence *absence, u16 flags)
{
	struct lockcon_entry2 *entry = lockcon_journal_claim(rec->journal, sizeof(*entry), time);

	if (unlikely(!entry))
		return;
	*entry = (struct lockcon_entry2){
		.time		= time,
		.pid		= pid,
		.what		= LOCKCON_ENTRY_ABSENCE,
		.flags		= absence->flags | flags,
		.queue		= absence->queue,
		.start		= absence->end - absence->queued - absence->asleep,
		.key.pid	= absence->rival,
		.wait_total	= absence->asleep,
		.wait_spin	= absence->queued,
	};
	lockcon_journal_commit(rec->journal);
}

/* Journals the sum of the absences that have dropped out of the ring, if there are any. */
void lockcon_history_end_sum(const struct lockcon_recording *rec, struct lockcon_history *history,
			     u64 time)
{
	if (history->nr_merged)
		journal_absence(rec, history->pid, time, &history->merged,
				history->nr_merged > 1 ? LOCKCON_ENTRY_MERGED : 0);
	history->nr_merged = 0;
}

/* Ends the sum, and begins another with the absence @oldest. */
void lockcon_history_begin_sum(const struct lockcon_recording *rec, struct lockcon_history *history,
			       const struct lockcon_absence *oldest, u64 now)
{
	lockcon_history_end_sum(rec, history, now);
	history->nr_merged = 1;
	history->merged_from = history->merged.end;
	history->merged = *oldest;
}

/*
 * Journals the current task's absences, oldest first, ahead of its entry for @time. An interrupt
 * must not call this, since it may have landed inside another call.
 */
void lockcon_history_hand_over(const struct lockcon_recording *rec, u64 time)
{
	struct lockcon_history *history = lockcon_history_of(rec->histories, current);
	u64 i;

	if (!history || !history->next)
		return;
	if (unlikely(history->nr_merged))
		lockcon_history_end_sum(rec, history, time);
	for (i = history->next - min_t(u64, history->next, LOCKCON_NR_ABSENCES);
	     i < history->next; i++)
		journal_absence(rec, history->pid, time, &history->ring[i % LOCKCON_NR_ABSENCES],
				0);
	history->next = 0;
}

struct lockcon_histories *lockcon_histories_new(void)
{
	struct lockcon_histories *histories = vzalloc(sizeof(*histories));

	if (!histories)
		return NULL;
	histories->runs = alloc_percpu(struct lockcon_runs);
	if (histories->runs)
		return histories;
	vfree(histories);
	return NULL;
}

void lockcon_histories_free(struct lockcon_histories *histories)
{
	if (histories)
		free_percpu(histories->runs);
	vfree(histories);
}
