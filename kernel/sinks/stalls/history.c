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
 * spans more than LONGEST_MERGED_NS. A task that switches seldom thus costs an entry for each
 * absence, and no task that never waits costs more than one in LEAST_MERGED_NS, unless the kind
 * of its absences keeps changing.
 */
#include <linux/percpu.h>
#include <linux/vmalloc.h>

#include "sinks/recording/journal.h"
#include "sinks/stalls/history.h"

#define LEAST_MERGED		16
#define LEAST_MERGED_NS		(4 * NSEC_PER_MSEC)
#define LONGEST_MERGED_NS	(16 * NSEC_PER_MSEC)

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
	struct lockcon_entry2 entry = {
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

	lockcon_journal_write(rec->journal, &entry, sizeof(entry));
}

static noinline void journal_merged(const struct lockcon_recording *rec,
				    struct lockcon_history *history, u64 time)
{
	journal_absence(rec, history->pid, time, &history->merged,
			history->nr_merged > 1 ? LOCKCON_ENTRY_MERGED : 0);
	history->nr_merged = 0;
}

/* One sum has one kind of sleep and one kind of wait for a CPU. */
static bool may_merge(const struct lockcon_history *history, const struct lockcon_absence *absence)
{
	u16 differences = history->merged.flags ^ absence->flags;

	return !(differences & (LOCKCON_ENTRY_IO | LOCKCON_ENTRY_THROTTLED)) &&
	       absence->end - history->merged_from <= LONGEST_MERGED_NS;
}

static void merge(const struct lockcon_recording *rec, struct lockcon_history *history,
		  const struct lockcon_absence *oldest, u64 now)
{
	struct lockcon_absence *sum = &history->merged;

	if (history->nr_merged && unlikely(!may_merge(history, oldest)))
		journal_merged(rec, history, now);
	if (unlikely(!history->nr_merged++)) {
		history->merged_from = sum->end;
		*sum = *oldest;
		return;
	}

	/* The rival of the sum is that of an absence which outweighs all those before it. */
	if (oldest->queued > sum->queued)
		sum->rival = oldest->rival;
	sum->end = oldest->end;
	sum->asleep += oldest->asleep;
	sum->queued += oldest->queued;
	sum->queue = oldest->queue;
	sum->flags &= oldest->flags;
	if (unlikely(sum->end - history->merged_from >= LEAST_MERGED_NS) &&
	    history->nr_merged >= LEAST_MERGED)
		journal_merged(rec, history, now);
}

/* For the CPU that is switching to the task of @history. */
void lockcon_history_add(const struct lockcon_recording *rec, struct lockcon_history *history,
			 const struct lockcon_absence *absence)
{
	struct lockcon_absence *at = &history->ring[history->next % LOCKCON_NR_ABSENCES];

	if (history->next++ >= LOCKCON_NR_ABSENCES)
		merge(rec, history, at, absence->end);
	*at = *absence;
}

/*
 * Journals the current task's absences, oldest first, ahead of its entry for @time. An interrupt
 * must not call this, since it may have landed inside another call.
 */
void lockcon_history_hand_over(const struct lockcon_recording *rec, u64 time)
{
	struct lockcon_history *history = lockcon_history_of(rec->histories, current);
	u64 i;

	if (!history)
		return;
	if (history->nr_merged)
		journal_merged(rec, history, time);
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
