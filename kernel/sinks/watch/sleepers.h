/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tasks that a watch has seen go to sleep in a wait, and that have not run since.
 *
 * The table is set-associative, and the owners of a set share one cache line. A task claims its
 * entry as it leaves its CPU, and the switch back to the task frees the entry. No task exits in
 * between. Every task switch looks the next task up, and nearly always in vain. So the entries in
 * use are counted for each set, over all watches, and most switches only read that count.
 */
#ifndef LOCKCON_SINKS_WATCH_SLEEPERS_H
#define LOCKCON_SINKS_WATCH_SLEEPERS_H

#include <linux/hash.h>

#include "lib/user/user_stacks.h"

#define LOCKCON_SLEEPER_SET_BITS	12
#define LOCKCON_SLEEPER_WAYS		8
#define LOCKCON_NR_SLEEPER_SETS		BIT(LOCKCON_SLEEPER_SET_BITS)
#define LOCKCON_NR_SLEEPERS		(LOCKCON_SLEEPER_WAYS << LOCKCON_SLEEPER_SET_BITS)

/**
 * struct lockcon_sleeper - one task's sleep; other CPUs check @start before and after they read
 * @start: when its wait began; 0 while the entry is not in use
 * @user_stack: the stack that the task has left
 * @pid: the task, in the initial namespace
 * @blocked: it is a blocked wait, and not part of one that the tracker has
 * @wanted: the reader is to hear of the wait if it is long; its waker may clear this
 * @io: the task sleeps for I/O
 */
struct lockcon_sleeper {
	u64 start;
	struct lockcon_sleep_stack user_stack;
	pid_t pid;
	bool blocked;
	bool wanted;
	bool io;
};

/**
 * struct lockcon_sleepers - the table
 * @owners: the task of each entry, or NULL; claimed with cmpxchg(), compared, and never followed
 * @entries: at the same indices
 */
struct lockcon_sleepers {
	const struct task_struct *owners[LOCKCON_NR_SLEEPERS] ____cacheline_aligned;
	struct lockcon_sleeper entries[LOCKCON_NR_SLEEPERS];
};

extern atomic_t lockcon_sleepers_in_set[LOCKCON_NR_SLEEPER_SETS];

static __always_inline u32 lockcon_sleeper_set(const struct task_struct *task)
{
	return hash_32((unsigned long)task, LOCKCON_SLEEPER_SET_BITS);
}

/* For a task that is being switched to, the scheduler's locks order this after its claim. */
static __always_inline bool lockcon_may_be_sleeper(const struct task_struct *task)
{
	return atomic_read(&lockcon_sleepers_in_set[lockcon_sleeper_set(task)]);
}

static inline struct lockcon_sleeper *lockcon_sleeper_find(struct lockcon_sleepers *sleepers,
							   const struct task_struct *task)
{
	u32 first = lockcon_sleeper_set(task) * LOCKCON_SLEEPER_WAYS, i;

	for (i = first; i < first + LOCKCON_SLEEPER_WAYS; i++)
		if (READ_ONCE(sleepers->owners[i]) == task)
			return &sleepers->entries[i];
	return NULL;
}

/* An entry for the current task; NULL if its set is full. */
static inline struct lockcon_sleeper *lockcon_sleeper_claim(struct lockcon_sleepers *sleepers)
{
	u32 set = lockcon_sleeper_set(current), first = set * LOCKCON_SLEEPER_WAYS, i;

	for (i = first; i < first + LOCKCON_SLEEPER_WAYS; i++) {
		/* The acquire pairs with lockcon_sleeper_free(). */
		if (READ_ONCE(sleepers->owners[i]) ||
		    cmpxchg_acquire(&sleepers->owners[i], NULL, current))
			continue;
		atomic_inc(&lockcon_sleepers_in_set[set]);
		return &sleepers->entries[i];
	}
	return NULL;
}

static inline void lockcon_sleeper_free(struct lockcon_sleepers *sleepers,
					struct lockcon_sleeper *sleeper)
{
	u32 i = sleeper - sleepers->entries;

	WRITE_ONCE(sleeper->start, 0);
	/* Hands the entry to the next claim, whose stores then come after the one above. */
	smp_store_release(&sleepers->owners[i], NULL);
	atomic_dec(&lockcon_sleepers_in_set[i / LOCKCON_SLEEPER_WAYS]);
}

/* For an entry of another task's. False if it is not in use, or has changed meanwhile. */
static inline bool lockcon_sleeper_copy(struct lockcon_sleeper *copy,
					const struct lockcon_sleeper *sleeper)
{
	/* Pairs with the release as a sleep begins. */
	u64 start = sleeper ? smp_load_acquire(&sleeper->start) : 0;

	if (!start)
		return false;
	/* A torn copy is caught below. */
	*copy = data_race(*sleeper);
	/* The copy is read before @start is read again. */
	smp_rmb();
	return READ_ONCE(sleeper->start) == start;
}

#endif /* LOCKCON_SINKS_WATCH_SLEEPERS_H */
