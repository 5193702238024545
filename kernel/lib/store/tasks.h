/* SPDX-License-Identifier: GPL-2.0 */
/* What the sampler keeps of each task, since a module cannot add fields to task_struct. */
#ifndef LOCKCON_STORE_TASKS_H
#define LOCKCON_STORE_TASKS_H

#include <linux/hash.h>
#include <linux/sched.h>

#define LOCKCON_TASK_REACH	16

/* The state in which a task has left its CPU. A wakeup replaces the flags of the sleep. */
#define LOCKCON_TASK_PREEMPTED	BIT(0)
#define LOCKCON_TASK_ASLEEP	BIT(1)
#define LOCKCON_TASK_IN_WAIT	BIT(2)	/* asleep in a wait that the tracker has */
#define LOCKCON_TASK_BLOCKED	BIT(3)
#define LOCKCON_TASK_FORCED	(LOCKCON_TASK_IN_WAIT | LOCKCON_TASK_BLOCKED)
#define LOCKCON_TASK_QUOTA	BIT(4)	/* its cgroup's CPU quota has stopped it */
#define LOCKCON_TASK_SAMPLED	BIT(5)	/* it has been woken from a sleep that has a sample */
#define LOCKCON_TASK_UNTOLD	BIT(6)	/* its waker has left that sample to the next switch */
#define LOCKCON_TASK_CHOSEN	BIT(7)	/* with ASLEEP: its stack shows no forced sleep */
#define LOCKCON_TASK_NOTED	BIT(8)	/* with CHOSEN: its user stack is wanted all the same */
#define LOCKCON_TASK_RESTED	BIT(9)	/* with SAMPLED: nothing has held that sleep up */
#define LOCKCON_TASK_FOLLOWED	(LOCKCON_TASK_FORCED | LOCKCON_TASK_NOTED)

/* The bits of an entry's marks, for the index of a recording. */
#define LOCKCON_WATCHED_BY(index)	(index)		/* as of when that was last asked */
#define LOCKCON_COUNTED_BY(index)	(32 + (index))	/* it has added up the task's lifetime */

/**
 * struct lockcon_task - one task's entry
 * @task: the task, or NULL; claimed with cmpxchg(), and never followed but by lockcon_peek()
 * @since: the latest instant as of when the task left its CPU, or was woken
 * @began: when its latest forced wait began, or a sleep that is CHOSEN
 * @left: when it last went to sleep by choice, from lockcon_ticks()
 * @pid: the task's, in the initial namespace
 * @state: LOCKCON_TASK_* flags
 * @cpu: the one that it was preempted on
 * @memory_work: from lockcon_memory_work(), as of when it blocked
 * @device: whose I/O completion woke the task last, or 0
 * @woken: when its latest blocked wait ended, if the state is LOCKCON_TASK_UNTOLD
 * @marks: the LOCKCON_WATCHED_BY() and LOCKCON_COUNTED_BY() bits of each recording
 * @noticed: when the sampler's thread last looked at a wait of the task's
 * @held_until: the end of the latest sampled time for which the task was held up
 * @busy_since: since when it has been at work or held up, apart from sleeps between two instants
 * @slept: the length of its sleeps by choice that no sample stands for yet
 * @retries: the task's latest series of failed rtnl_trylock() calls; only the task writes it
 *
 * The CPU that switches to or from the task writes the entry, and so does the task's waker. Those
 * two can overlap while the task is still leaving its CPU, and that sleep then counts as none.
 */
struct lockcon_task {
	const struct task_struct *task;
	u64 since;
	u64 began;
	u64 left;
	pid_t pid;
	u16 state;
	u16 cpu;
	u32 memory_work;
	dev_t device;
	u64 woken;
	unsigned long marks;
	u64 noticed;
	u64 held_until;
	u64 busy_since;
	u64 slept;
	struct {
		u64 first, runtime, sampled;
		unsigned long sleeps;
	} retries;
} ____cacheline_aligned;

/**
 * struct lockcon_tasks - a hash table of entries, with bounded linear probing
 * @at: the entries; NULL while the sampler is stopped
 * @shift: a task's hash is shifted right by this many bits
 * @nr: how many entries there are
 * @forced: a bit for each entry that may be FOLLOWED. Only an instant clears bits.
 * @used: a bit for each entry that has a task
 */
struct lockcon_tasks {
	struct lockcon_task *at;
	unsigned int shift;
	unsigned int nr;
	unsigned long *forced;
	unsigned long *used;
};

extern struct lockcon_tasks lockcon_tasks;

int lockcon_tasks_init(void);
void lockcon_tasks_exit(void);

/* The rest need preemption off. */
struct lockcon_task *lockcon_task_find(const struct task_struct *task);
struct lockcon_task *lockcon_task_claim(const struct task_struct *task, u64 since);
void lockcon_task_release(struct lockcon_task *entry);
void lockcon_task_force(struct lockcon_task *entry, u16 state, u64 began);
struct task_struct *lockcon_task_of(const struct lockcon_task *entry);
struct task_struct *lockcon_task_at(unsigned long address);

/* The first place to look. Only for the scheduler's probes, which the table outlives. */
static __always_inline struct lockcon_task *lockcon_task_home(const struct task_struct *task)
{
	return lockcon_tasks.at + ((unsigned long)task * GOLDEN_RATIO_64 >> lockcon_tasks.shift);
}

#endif /* LOCKCON_STORE_TASKS_H */
