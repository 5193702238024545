// SPDX-License-Identifier: GPL-2.0
/*
 * What LOCKCON_FETCH_STALLED adds to the list of waiters, so that each wait can be followed to
 * its root: blocked and starved tasks, the takers of percpu-rwsems, and likely readers.
 */
#include <linux/mm.h>

#include "core/task_slot.h"
#include "core/task_state.h"
#include "interfaces/waiters/stalled.h"
#include "lib/objects/objects.h"
#include "lib/owner/owner.h"
#include "lib/owner/taker.h"
#include "lib/store/tasks.h"
#include "lib/unwind/stack_search.h"
#include "lib/unwind/task_stack.h"
#include "sinks/sampler/cpus.h"
#include "sinks/sampler/sleeps.h"

/* A task that has waited for a CPU for this long is listed. */
#define STARVED_NS	(100 * NSEC_PER_MSEC)

/* The LOCKCON_WAITER_* flags that say what @task, a holder, is doing. */
u64 lockcon_holder_state(const struct task_struct *task)
{
	if (READ_ONCE(task->exit_state))
		return LOCKCON_WAITER_EXITED;
	if (READ_ONCE(task->on_cpu))
		return LOCKCON_WAITER_RUNNING;
	if (task_is_running(task))
		return LOCKCON_WAITER_RUNNABLE;
	return lockcon_is_stopped(task) ? LOCKCON_WAITER_STOPPED : 0;
}

static void name_taker(struct lockcon_snapshot *snapshot, struct lockcon_waiter2 *waiter)
{
	struct task_struct *taker;

	if (!lockcon_taker_find(waiter->key.lock, task_active_pid_ns(current), &waiter->holder,
				&taker))
		return;
	waiter->flags |= LOCKCON_WAITER_HOLDER |
			 (taker ? lockcon_holder_state(taker) : LOCKCON_WAITER_EXITED);
	if (taker)
		lockcon_locate_task(snapshot, &waiter->holder, taker);
}

static void add_read_lock(struct lockcon_snapshot *snapshot, const struct lockcon_key2 *key)
{
	unsigned int i;

	for (i = 0; i < snapshot->nr_read_locks; i++)
		if (snapshot->read_locks[i] == key->lock)
			return;
	if (i == LOCKCON_MAX_READ_LOCKS)
		return;
	snapshot->read_locks[i] = key->lock;
	snapshot->last_readers[i] = lockcon_last_reader_of(key->lock, key->type);
	snapshot->nr_read_locks++;
}

/* Completes @item, which is for a wait of @task's. The wait may have ended meanwhile. */
void lockcon_stalled_add_wait(struct lockcon_snapshot *snapshot, struct lockcon_item *item,
			      const struct task_struct *task)
{
	const struct lockcon_key2 *key = &item->waiter.key;

	if (key->type == LOCKCON_TYPE_PCPU_SEM_R || key->type == LOCKCON_TYPE_PCPU_SEM_W) {
		item->owner = lockcon_pending_writer_of(key->lock);
		if (item->owner == (unsigned long)task)
			item->owner = LOCKCON_READERS;
		else if (!item->owner && lockcon_is_closed(key->lock))
			name_taker(snapshot, &item->waiter);
		if (!item->owner && key->type == LOCKCON_TYPE_PCPU_SEM_W && task_is_running(task))
			snapshot->handed_over = key->lock;
	}
	if (item->owner == LOCKCON_READERS)
		add_read_lock(snapshot, key);
}

/*
 * A lock does not name its readers. A likely one is the task that took it last, or a blocked
 * task that has the lock's address on its stack. For an mmap_lock, the mm's address will do.
 */
static unsigned int likely_read_lock(struct lockcon_snapshot *snapshot, struct task_struct *task)
{
	unsigned long mm = (unsigned long)READ_ONCE(task->mm);
	unsigned int state = READ_ONCE(task->__state), i, found;

	/* A task that sleeps by choice has most likely released the lock. */
	if (state != TASK_RUNNING && !lockcon_is_blocked(state))
		return 0;
	for (i = 0; i < snapshot->nr_read_locks; i++)
		if (snapshot->last_readers[i] == (unsigned long)task)
			return i + 1;
	if (state == TASK_RUNNING)
		return 0;

	found = lockcon_stack_mentions(task, snapshot->read_locks, snapshot->nr_read_locks);
	for (i = 0; !found && i < snapshot->nr_read_locks; i++)
		if (snapshot->read_locks[i] == mm + offsetof(struct mm_struct, mmap_lock) &&
		    lockcon_stack_mentions(task, &mm, 1))
			found = i + 1;
	return found;
}

static bool waits_for(const struct task_struct *task, unsigned long lock)
{
	const struct lockcon_slot *slot = lockcon_slot_of(task);

	/* The task may be ending its wait, and then either answer is right. */
	return slot && data_race(slot->nest.waits[0].lock) == lock;
}

static void add_if_reader(struct lockcon_snapshot *snapshot, struct task_struct *task)
{
	unsigned int found = snapshot->nr_read_locks ? likely_read_lock(snapshot, task) : 0;
	struct lockcon_item *item;

	if (!found || waits_for(task, snapshot->read_locks[found - 1]))
		return;
	item = lockcon_item_new(snapshot);
	if (!item)
		return;
	item->waiter.flags = LOCKCON_WAITER_LIKELY | lockcon_holder_state(task);
	item->waiter.key.lock = snapshot->read_locks[found - 1];
	lockcon_locate_task(snapshot, &item->waiter.holder, task);
}

/* Completes @waiter, for a sleep of @task's that the tracker does not have. */
void lockcon_stalled_time_sleep(struct lockcon_snapshot *snapshot, struct lockcon_waiter2 *waiter,
				struct task_struct *task)
{
	preempt_disable();
	waiter->start = snapshot->rec ? lockcon_blocked_since(task) : 0;
	preempt_enable();
	waiter->time = waiter->start ? lockcon_elapsed(waiter->start, lockcon_now()) :
				       lockcon_time_since_run(task);
	waiter->flags |= lockcon_wanted_flag(snapshot, &(struct lockcon_wait){}, task);
}

static void add_blocked(struct lockcon_snapshot *snapshot, struct task_struct *task)
{
	struct lockcon_waiter2 waiter = { .flags = LOCKCON_WAITER_BLOCKED };
	struct lockcon_description found = lockcon_room_for(snapshot, &waiter.key);
	unsigned long switches = lockcon_switches_of(task);
	struct lockcon_item *item;

	lockcon_stalled_time_sleep(snapshot, &waiter, task);
	if (lockcon_in_iowait(task))
		waiter.flags |= LOCKCON_WAITER_IO;
	if (!lockcon_describe_sleeper(&snapshot->view, task, &found) ||
	    !lockcon_has_kept_still(task, switches))
		return;
	lockcon_description_keep(&found);
	if (found.folio_flags && !(found.folio_flags & BIT(PG_uptodate)))
		waiter.flags |= LOCKCON_WAITER_UNREAD;
	if (found.is_refault)
		waiter.flags |= LOCKCON_WAITER_REFAULT;
	item = lockcon_item_new(snapshot);
	if (item)
		*item = (struct lockcon_item){
			waiter, .pid = task->pid, .peer = found.peer, .switches = switches,
		};
}

/*
 * From Linux 6.12, a sleeper can stay on its run queue for a while. If it migrates meanwhile, the
 * scheduler times its next wait for a CPU from then. The sampler's entry has the last instant
 * before the wakeup, which is a closer bound. That instant may be old if the machine was idle, so a
 * wait counts only once another instant has fallen in it.
 */
static u64 time_queued(const struct lockcon_snapshot *snapshot, const struct task_struct *task)
{
	u64 time = lockcon_time_queued(task);
	const struct lockcon_task *entry;

	if (time < STARVED_NS || !snapshot->rec)
		return time;
	/* The table is freed only after a grace period. */
	preempt_disable();
	entry = lockcon_task_find(task);
	if (entry) {
		u64 since = READ_ONCE(entry->since);

		time = since < lockcon_latest_instant() ?
		       min(time, lockcon_elapsed(since, lockcon_now())) : 0;
	}
	preempt_enable();
	return time;
}

static void add_starved(struct lockcon_snapshot *snapshot, struct task_struct *task, u64 time)
{
	struct lockcon_item *item = lockcon_item_new(snapshot);

	if (!item)
		return;
	item->waiter.flags = LOCKCON_WAITER_STARVED |
			     lockcon_wanted_flag(snapshot, &(struct lockcon_wait){}, task);
	item->waiter.time = time;
	item->cpu = task_cpu(task);
	lockcon_make_task_key(&item->waiter.key, task_active_pid_ns(current), task);
	if (snapshot->view.keys & LOCKCON_KEY_PROCESS)
		item->waiter.key.process = lockcon_process_id(snapshot->view.objects, task);
}

/* The list has a wait of @task's already if that is @untimed. */
void lockcon_stalled_visit(struct lockcon_snapshot *snapshot, struct task_struct *task,
			   bool is_blocked, bool untimed)
{
	u64 queued = time_queued(snapshot, task);

	if (task == current)
		return;
	if (READ_ONCE(task->on_cpu))
		lockcon_make_task_key(&snapshot->on_cpus[task_cpu(task)],
				      task_active_pid_ns(current), task);
	else if (queued >= STARVED_NS)
		add_starved(snapshot, task, queued);
	else if (is_blocked)
		add_blocked(snapshot, task);
	/* An untimed waiter may be waiting for the very lock that it seems to hold. */
	if (!untimed)
		add_if_reader(snapshot, task);
}

static void forget_holder(struct lockcon_waiter2 *waiter)
{
	waiter->flags &= ~(LOCKCON_WAITER_HOLDER | LOCKCON_WAITER_EXITED | LOCKCON_WAITER_RUNNING |
			   LOCKCON_WAITER_RUNNABLE | LOCKCON_WAITER_STOPPED);
	memset(&waiter->holder, 0, sizeof(waiter->holder));
}

/* No task had the owner's address, though the lock has had that owner all along. */
static bool has_lost_owner(const struct lockcon_item *item)
{
	const struct lockcon_waiter2 *waiter = &item->waiter;

	return item->owner > LOCKCON_READERS && !(waiter->flags & LOCKCON_WAITER_HOLDER) &&
	       lockcon_owner_of(waiter->key.lock, waiter->key.type) == item->owner;
}

/* Every task has been visited, and every item has found room. */
void lockcon_stalled_finish(struct lockcon_snapshot *snapshot)
{
	struct lockcon_item *item;

	for (item = snapshot->items; item < snapshot->items + snapshot->nr; item++) {
		struct lockcon_waiter2 *waiter = &item->waiter;

		if (waiter->flags & LOCKCON_WAITER_STARVED && *snapshot->on_cpus[item->cpu].comm) {
			waiter->holder = snapshot->on_cpus[item->cpu];
			waiter->flags |= LOCKCON_WAITER_HOLDER | LOCKCON_WAITER_RUNNING;
		}
		/* The lock is closed for its next writer, so the last taker has released it. */
		if (snapshot->handed_over && waiter->key.lock == snapshot->handed_over &&
		    !item->owner && !(waiter->flags & LOCKCON_WAITER_LIKELY))
			forget_holder(waiter);
		if (item->live && !lockcon_still_waiting(item->live, waiter->start))
			waiter->flags |= LOCKCON_WAITER_ENDED;
		else if (has_lost_owner(item))
			waiter->flags |= LOCKCON_WAITER_EXITED;
	}
}
