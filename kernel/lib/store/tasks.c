// SPDX-License-Identifier: GPL-2.0
/*
 * The table of tasks. A task gets its entry when it is first seen, and loses it at its last switch.
 * Nothing relies on that for safety: lockcon_task_of() finds a task by its pid.
 */
#include <linux/bitmap.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "core/task_state.h"
#include "core/ticks.h"
#include "lib/store/tasks.h"

#define LEAST_ENTRIES	32768
#define MOST_ENTRIES	0x100000
#define ENTRIES_PER_TASK 4

struct lockcon_tasks lockcon_tasks __read_mostly;

/* NULL if @task has no entry, or the sampler is stopped. @task is not followed. */
struct lockcon_task *lockcon_task_find(const struct task_struct *task)
{
	/* Pairs with lockcon_tasks_init(). */
	struct lockcon_task *entry = smp_load_acquire(&lockcon_tasks.at);
	unsigned int i;

	if (!entry)
		return NULL;
	entry += (unsigned long)task * GOLDEN_RATIO_64 >> lockcon_tasks.shift;
	for (i = 0; i < LOCKCON_TASK_REACH; i++, entry++)
		if (READ_ONCE(entry->task) == task)
			return entry;
	return NULL;
}

/*
 * Gives @task an entry, as a task that has been runnable from just after the instant @since.
 * Returns NULL if there is no room, or if another CPU has just given it one.
 */
struct lockcon_task *lockcon_task_claim(const struct task_struct *task, u64 since)
{
	/* Pairs with lockcon_tasks_init(). */
	struct lockcon_task *first = smp_load_acquire(&lockcon_tasks.at), *entry = first;
	const struct task_struct *owner;
	unsigned int i;

	if (!entry)
		return NULL;
	entry += (unsigned long)task * GOLDEN_RATIO_64 >> lockcon_tasks.shift;
	for (i = 0; i < LOCKCON_TASK_REACH; i++, entry++) {
		/* The acquire pairs with lockcon_task_release(). */
		owner = READ_ONCE(entry->task) ?: cmpxchg_acquire(&entry->task, NULL, task);
		if (owner == task)
			return NULL;
		if (!owner) {
			WRITE_ONCE(entry->pid, READ_ONCE(task->pid));
			WRITE_ONCE(entry->since, since);
			WRITE_ONCE(entry->left, lockcon_ticks());
			set_bit(entry - first, lockcon_tasks.used);
			return entry;
		}
	}
	return NULL;
}

/* Only for the scheduler's probes, which the table outlives. */
void lockcon_task_release(struct lockcon_task *entry)
{
	clear_bit(entry - lockcon_tasks.at, lockcon_tasks.used);
	WRITE_ONCE(entry->state, 0);
	WRITE_ONCE(entry->marks, 0);
	WRITE_ONCE(entry->held_until, 0);
	WRITE_ONCE(entry->busy_since, 0);
	WRITE_ONCE(entry->slept, 0);
	WRITE_ONCE(entry->device, 0);
	entry->retries.first = 0;
	/* Pairs with lockcon_task_claim(). */
	smp_store_release(&entry->task, NULL);
}

/* The task of @entry is in a sleep to be FOLLOWED. The caller has found or claimed @entry. */
void lockcon_task_force(struct lockcon_task *entry, u16 state, u64 began)
{
	struct lockcon_task *first = READ_ONCE(lockcon_tasks.at);

	WRITE_ONCE(entry->began, began);
	WRITE_ONCE(entry->state, state);
	/* An instant clears the bit and then reads the state; pairs with visit_forced(). */
	smp_mb();
	if (first && !test_bit(entry - first, lockcon_tasks.forced))
		set_bit(entry - first, lockcon_tasks.forced);
}

/* The task of @entry, which RCU keeps alive; NULL if it has been reaped. */
struct task_struct *lockcon_task_of(const struct lockcon_task *entry)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(READ_ONCE(entry->pid), &init_pid_ns), PIDTYPE_PID);
	/* The caller has preemption off, which goes on holding off a grace period. */
	rcu_read_unlock();
	return task == READ_ONCE(entry->task) ? task : NULL;
}

/* The same for the task at @address, which is from a lock's owner field. */
struct task_struct *lockcon_task_at(unsigned long address)
{
	const struct lockcon_task *entry = lockcon_task_find((struct task_struct *)address);

	return entry ? lockcon_task_of(entry) : NULL;
}

static unsigned int count_tasks(void)
{
	unsigned int nr = 0;
	pid_t pid = 0;
	bool more;

	do {
		rcu_read_lock();
		more = lockcon_next_task(&pid);
		rcu_read_unlock();
		nr += more;
		cond_resched();
	} while (more);
	return nr;
}

int lockcon_tasks_init(void)
{
	unsigned int homes = clamp_t(unsigned int, ENTRIES_PER_TASK * count_tasks(), LEAST_ENTRIES,
				     MOST_ENTRIES);
	struct lockcon_task *at;

	homes = roundup_pow_of_two(homes);
	lockcon_tasks.shift = 64 - ilog2(homes);
	lockcon_tasks.nr = homes + LOCKCON_TASK_REACH;
	lockcon_tasks.forced = kvcalloc(2 * BITS_TO_LONGS(lockcon_tasks.nr), sizeof(long),
					GFP_KERNEL);
	at = lockcon_tasks.forced ? vzalloc(lockcon_tasks.nr * sizeof(*at)) : NULL;
	if (!at) {
		kvfree(lockcon_tasks.forced);
		return -ENOMEM;
	}
	lockcon_tasks.used = lockcon_tasks.forced + BITS_TO_LONGS(lockcon_tasks.nr);
	/* Pairs with lockcon_task_find() and lockcon_task_claim(). */
	smp_store_release(&lockcon_tasks.at, at);
	return 0;
}

/* The scheduler's probes and the instants have stopped. After a halt, recordings may run on. */
void lockcon_tasks_exit(void)
{
	struct lockcon_task *at = lockcon_tasks.at;

	WRITE_ONCE(lockcon_tasks.at, NULL);
	synchronize_rcu();
	vfree(at);
	kvfree(lockcon_tasks.forced);
}
