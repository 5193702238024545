// SPDX-License-Identifier: GPL-2.0
/*
 * Names the task that can end a blocked wait: the one that has the file at the other end open, such
 * as a pipe's reader. No file records its users, so the processes' descriptors are searched.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/task_state.h"
#include "interfaces/waiters/stalled.h"
#include "lib/unwind/task_stack.h"
#include "lib/user/call.h"

#define MAX_PEERS	16
#define MAX_THREADS	256	/* that are looked at, of one process */
#define MAX_DESCRIPTORS	65536	/* likewise */
#define MAX_IN_ALL	2000000

/**
 * struct search - the search for the users of one file
 * @peer: tells that file
 * @waiter: the process of a task that waits for it
 * @best: the likeliest process so far, or 0
 * @score: of that process
 * @nr_found: how many processes have the file open
 */
struct search {
	struct lockcon_peer peer;
	pid_t waiter;
	pid_t best;
	unsigned int score;
	unsigned int nr_found;
};

static struct task_struct *task_of(pid_t pid)
{
	return pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_PID);
}

static struct search *search_for(struct search *searches, const struct lockcon_peer *peer)
{
	struct search *search;

	for (search = searches; peer->is_it && search < searches + MAX_PEERS; search++)
		if (!search->peer.is_it ||
		    (search->peer.is_it == peer->is_it && search->peer.key == peer->key))
			return search;
	return NULL;
}

/* A child inherits a descriptor, and a parent that has made a pipe often never closes it. */
static void consider(struct search *search, struct task_struct *process)
{
	bool is_patient = lockcon_sort_of_call(lockcon_call_of(process)) == LOCKCON_CALL_PATIENT;
	unsigned int score = 1 + !is_patient + 2 * (process->pid != search->waiter) +
			     4 * (process->pid == search->peer.pid);

	search->nr_found++;
	if (score > search->score) {
		search->score = score;
		search->best = process->pid;
	}
}

/* Returns how many descriptors it has looked at. Clears *@is_complete if there may be more. */
static unsigned int visit(struct search *searches, struct task_struct *process, bool *is_complete)
{
	const struct lockcon_descriptors table = lockcon_descriptors_of(process);
	unsigned int nr = min_t(unsigned int, table.nr, MAX_DESCRIPTORS), fd, i;
	unsigned long found = 0;

	if (nr ? nr < table.nr || !virt_addr_valid(table.files) : !thread_group_empty(process))
		*is_complete = false;
	for (fd = 0; fd < nr; fd++) {
		const struct file *file = lockcon_file_at(&table, fd);

		for (i = 0; file && i < MAX_PEERS && searches[i].peer.is_it; i++)
			if (searches[i].peer.is_it(file, searches[i].peer.key))
				__set_bit(i, &found);
	}
	for_each_set_bit(i, &found, MAX_PEERS)
		consider(&searches[i], process);
	return nr;
}

/* The thread that is most likely to be at work for @waiter. RCU keeps the list of threads valid. */
static struct task_struct *busiest_thread(struct task_struct *process, pid_t waiter)
{
	struct task_struct *thread, *best = process;
	unsigned int nr = 0;

	for_each_thread(process, thread) {
		if (nr++ == MAX_THREADS)
			break;
		if (thread->pid == waiter)
			continue;
		if (lockcon_is_blocked(READ_ONCE(thread->__state)))
			return thread;
		if (best->pid == waiter || task_is_running(thread))
			best = thread;
	}
	return best;
}

static void name_opener(struct lockcon_snapshot *snapshot, struct lockcon_item *item,
			const struct search *search, bool is_complete)
{
	struct task_struct *task = task_of(search->best), *sleeper = task_of(item->pid);
	struct lockcon_waiter2 *waiter = &item->waiter;
	bool is_sure;

	/* Once the wait has ended, another file may have the address that was searched for. */
	if (!task || !sleeper || task_is_running(sleeper) ||
	    !lockcon_has_kept_still(sleeper, item->switches))
		return;
	is_sure = ((search->nr_found == 1 && is_complete) || search->best == search->peer.pid) &&
		  (data_race(get_nr_threads(task)) == 1 || lockcon_is_stopped(task)); /* a hint */
	task = busiest_thread(task, item->pid);
	lockcon_locate_task(snapshot, &waiter->holder, task);
	waiter->flags |= LOCKCON_WAITER_HOLDER | lockcon_holder_state(task) |
			 (is_sure ? 0 : LOCKCON_WAITER_GUESS);
}

/* Every item has found room. It may sleep. Without memory, the holders stay unknown. */
void lockcon_name_openers(struct lockcon_snapshot *snapshot)
{
	struct search *searches = kcalloc(MAX_PEERS, sizeof(*searches), GFP_KERNEL), *search;
	struct lockcon_item *item, *end = snapshot->items + snapshot->nr;
	struct task_struct *task;
	bool is_complete = true;
	unsigned int nr = 0;
	pid_t pid = 0;

	for (item = snapshot->items; searches && item < end; item++) {
		search = search_for(searches, &item->peer);
		if (!search || search->peer.is_it)
			continue;
		rcu_read_lock();
		task = task_of(item->pid);
		*search = (struct search){ item->peer, task ? task->tgid : 0 };
		rcu_read_unlock();
	}
	while (searches && searches->peer.is_it && nr < MAX_IN_ALL) {
		rcu_read_lock();
		task = lockcon_next_task(&pid);
		if (task && task->pid == task->tgid && lockcon_is_user_task(task))
			nr += visit(searches, task, &is_complete);
		rcu_read_unlock();
		if (!task)
			break;
		cond_resched();
	}
	for (item = snapshot->items; searches && item < end; item++) {
		search = search_for(searches, &item->peer);
		rcu_read_lock();
		if (search && search->best)
			name_opener(snapshot, item, search, is_complete && nr < MAX_IN_ALL);
		rcu_read_unlock();
		cond_resched();
	}
	kfree(searches);
}
