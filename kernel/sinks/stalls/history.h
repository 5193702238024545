/* SPDX-License-Identifier: GPL-2.0 */
/* Each task's recent scheduler events, which a brief journal gets only when they matter. */
#ifndef LOCKCON_SINKS_STALLS_HISTORY_H
#define LOCKCON_SINKS_STALLS_HISTORY_H

#include <linux/hash.h>
#include <linux/sched.h>

#include "lib/user/user_stacks.h"
#include "sinks/recording/running.h"
#include "sinks/stalls/rival.h"

#define LOCKCON_HISTORY_BITS	14
#define LOCKCON_HISTORY_REACH	16
#define LOCKCON_NR_HISTORIES	(BIT(LOCKCON_HISTORY_BITS) + LOCKCON_HISTORY_REACH)
#define LOCKCON_NR_ABSENCES	16
/* A sum of absences is journalled once it has this many parts and spans this long, or is full. */
#define LOCKCON_LEAST_IN_SUM	16
#define LOCKCON_LEAST_SUM_NS	(4 * NSEC_PER_MSEC)
#define LOCKCON_LONGEST_SUM_NS	(16 * NSEC_PER_MSEC)

/**
 * struct lockcon_absence - one stretch of time that a task spent off its CPU
 * @end: when the task got a CPU again
 * @asleep: nanoseconds until the task was woken
 * @queued: nanoseconds from then until @end
 * @queue: as in struct lockcon_entry2
 * @rival: the pid of the task that had the CPU for most of @queued, or 0
 * @flags: LOCKCON_ENTRY_RUNNABLE, LOCKCON_ENTRY_THROTTLED and LOCKCON_ENTRY_IO
 */
struct lockcon_absence {
	u64 end;
	u64 asleep;
	u64 queued;
	u64 queue;
	pid_t rival;
	u16 flags;
};

/**
 * struct lockcon_history - what one recording keeps of one task
 * @pid: the task's, which tells if the task_struct has been reused
 * @flags: of the absence that is going on, as in struct lockcon_absence
 * @live: the events of that absence go straight to the journal
 * @cpu: on whose run queue the task was put
 * @queue: and that queue's id
 * @left: when the task last left its CPU
 * @woken: when the task was woken since, or 0
 * @true_delay: nanoseconds for which the task had waited for a CPU in all, as of @left
 * @false_delay: nanoseconds of sleep that the scheduler has counted as waits for a CPU
 * @device: whose I/O completion woke the task last, or 0; written under the task's pi_lock
 * @comm: the name that the journal has been told
 * @cgroups: likewise; compared, and never followed
 * @next: how many absences have been put in @ring since the last hand-over
 * @nr_merged: how many are in @merged
 * @merged_from: when the sum before them ended, or 0
 * @merged: the sum of the absences that have dropped out of @ring
 * @unwound: the time up to which the task has used its allowance of stacks; see releases.c
 * @retries: the task's latest series of failed rtnl_trylock() calls; see retries.c
 * @user_stack: of the task's latest sleep in a wait
 * @ring: the latest absences
 *
 * The fields down to @false_delay are written with the task's run queue locked. The others
 * are written only by the CPU that runs the task or is switching to it, with preemption off.
 */
struct lockcon_history {
	pid_t pid;
	u16 flags;
	bool live;
	unsigned int cpu;
	u64 queue;
	u64 left;
	u64 woken;
	u64 true_delay;
	u64 false_delay;
	dev_t device;
	char comm[LOCKCON_COMM_LEN];
	const void *cgroups;
	u64 next;
	u64 nr_merged;
	u64 merged_from;
	struct lockcon_absence merged;
	u64 unwound;
	struct {
		u64 first, runtime, journalled;
		unsigned long sleeps;
	} retries;
	struct lockcon_sleep_stack user_stack;
	struct lockcon_absence ring[LOCKCON_NR_ABSENCES];
} ____cacheline_aligned;

/**
 * struct lockcon_histories - a hash table of histories, with bounded linear probing
 * @runs: each CPU's latest tasks
 * @owners: the task of each history, or NULL; claimed with cmpxchg(), and never followed
 * @at: the histories
 */
struct lockcon_histories {
	struct lockcon_runs __percpu *runs;
	const struct task_struct *owners[LOCKCON_NR_HISTORIES] ____cacheline_aligned;
	struct lockcon_history at[LOCKCON_NR_HISTORIES];
};

struct lockcon_histories *lockcon_histories_new(void);
void lockcon_histories_free(struct lockcon_histories *histories);

/* @delay is the scheduler's count. Its clock is not lockcon's, so the false part may exceed it. */
static inline u64 lockcon_less_false_delay(const struct lockcon_history *history, u64 delay)
{
	/* A reader without the run queue's lock has ordered this after the latest wakeup. */
	u64 false_delay = data_race(history->false_delay);

	return delay - min(delay, false_delay);
}

/* The rest is for the probe path. */
struct lockcon_history *lockcon_history_claim(struct lockcon_histories *histories,
					      const struct task_struct *task);
void lockcon_history_release(struct lockcon_histories *histories, struct lockcon_history *history);
void lockcon_history_end_sum(const struct lockcon_recording *rec, struct lockcon_history *history,
			     u64 time);
void lockcon_history_begin_sum(const struct lockcon_recording *rec, struct lockcon_history *history,
			       const struct lockcon_absence *oldest, u64 now);
void lockcon_history_hand_over(const struct lockcon_recording *rec, u64 time);

/* NULL if @task has no history. Its scheduler events then go straight to the journal. */
static __always_inline struct lockcon_history *
lockcon_history_of(struct lockcon_histories *histories, const struct task_struct *task)
{
	u32 home = hash_ptr(task, LOCKCON_HISTORY_BITS), i;

	for (i = home; i < home + LOCKCON_HISTORY_REACH; i++)
		if (likely(READ_ONCE(histories->owners[i]) == task))
			return READ_ONCE(histories->at[i].pid) == task->pid ? &histories->at[i] :
									      NULL;
	return NULL;
}

static __always_inline void lockcon_history_merge(const struct lockcon_recording *rec,
						  struct lockcon_history *history,
						  const struct lockcon_absence *oldest, u64 now)
{
	/* One sum has one kind of sleep and one kind of wait for a CPU. */
	const u16 kinds = LOCKCON_ENTRY_IO | LOCKCON_ENTRY_THROTTLED;
	struct lockcon_absence *sum = &history->merged;
	u64 span = oldest->end - history->merged_from;

	if (unlikely(!history->nr_merged || (sum->flags ^ oldest->flags) & kinds ||
		     span > LOCKCON_LONGEST_SUM_NS)) {
		lockcon_history_begin_sum(rec, history, oldest, now);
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
	if (++history->nr_merged >= LOCKCON_LEAST_IN_SUM && unlikely(span >= LOCKCON_LEAST_SUM_NS))
		lockcon_history_end_sum(rec, history, now);
}

/* Returns the place for a new absence, to the CPU that is switching to the task of @history. */
static __always_inline struct lockcon_absence *
lockcon_history_make_room(const struct lockcon_recording *rec, struct lockcon_history *history,
			  u64 now)
{
	struct lockcon_absence *at = history->ring + history->next % LOCKCON_NR_ABSENCES;

	if (history->next++ >= LOCKCON_NR_ABSENCES)
		lockcon_history_merge(rec, history, at, now);
	return at;
}

#endif /* LOCKCON_SINKS_STALLS_HISTORY_H */
