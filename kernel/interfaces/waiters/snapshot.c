// SPDX-License-Identifier: GPL-2.0
/*
 * Who is waiting now, and on whom. This is for a machine that is stuck, so it
 * attaches nothing, waits for no grace period, and waits for no lock of the
 * kernel's but those of the allocator.
 *
 * A lock's owner field may point to a task that is long gone. It is only ever
 * compared with the tasks that exist.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/task_slot.h"
#include "core/task_state.h"
#include "core/tracker.h"
#include "interfaces/waiters/snapshot.h"
#include "interfaces/waiters/stalled.h"
#include "lib/owner/owner.h"

/* The tracker will cancel such a wait unless its task sleeps in it. */
static bool is_wait(const struct lockcon_wait *wait, const struct task_struct *task)
{
	return !(wait->flags & LOCKCON_MAYBE_FREE) || wait->sleeps != (u32)READ_ONCE(task->nvcsw);
}

static void describe_wait(struct lockcon_snapshot *snapshot, struct lockcon_item *item,
			  const struct lockcon_wait *wait, struct task_struct *task)
{
	struct lockcon_description found = lockcon_room_for(snapshot, &item->waiter.key);
	union lockcon_slab_object slab = {};

	found.slab = &slab;
	if (!lockcon_may_sleep(wait->type))
		found.ips = NULL;
	lockcon_describe_wait(&snapshot->view, task, wait, item->live, &found);
	lockcon_description_keep(&found);
	if (is_wait(wait, task))
		item->waiter.flags |= lockcon_wanted_flag(snapshot, wait, task);
	if (snapshot->stalled)
		lockcon_stalled_add_wait(snapshot, item, task);
}

static void add_wait(const struct lockcon_wait *wait, const struct lockcon_wait *live, void *arg)
{
	/* The owner means something only if the wait is in flight afterwards. */
	struct lockcon_item *item, new = {
		.owner = lockcon_owner_of(wait->lock, wait->type),
		.pid = wait->pid, .live = live, .waiter.start = wait->start,
	};
	struct lockcon_snapshot *snapshot = arg;
	struct task_struct *task;

	rcu_read_lock();
	task = lockcon_waiter_of(wait);
	if (task)
		describe_wait(snapshot, &new, wait, task);
	rcu_read_unlock();
	cond_resched();

	item = task && lockcon_still_waiting(live, wait->start) ? lockcon_item_new(snapshot) : NULL;
	if (!item)
		return;
	*item = new;
	item->waiter.time = lockcon_elapsed(wait->start, lockcon_now());
	if (item->owner == LOCKCON_READERS)
		item->waiter.flags |= LOCKCON_WAITER_READERS;
	hash_add(snapshot->by_owner, &item->by_owner, item->owner);
}

static void name_as_holder(struct lockcon_snapshot *snapshot, struct task_struct *task)
{
	struct lockcon_key2 key = {};
	struct lockcon_item *item;
	bool located = false;

	hash_for_each_possible(snapshot->by_owner, item, by_owner, (unsigned long)task) {
		if (item->owner != (unsigned long)task)
			continue;
		/*
		 * A lock that has been handed to its waiter has no holder to blame. But a waiter
		 * that sleeps on a lock of its own is deadlocked.
		 */
		if (item->pid == task->pid && (!snapshot->stalled || lockcon_holder_state(task))) {
			item->owner = 0;
			continue;
		}
		if (!located) {
			lockcon_locate_task(snapshot, &key, task);
			located = true;
		}
		item->waiter.holder = key;
		item->waiter.flags |= LOCKCON_WAITER_HOLDER;
		if (snapshot->stalled)
			item->waiter.flags |= lockcon_holder_state(task);
	}
}

/* Whether add_wait() would list a wait of @task's. */
static bool is_tracked(const struct task_struct *task)
{
	const struct lockcon_slot *slot = lockcon_slot_of(task);
	unsigned int i;

	for (i = 0; slot && i < LOCKCON_MAX_NESTING; i++) {
		const struct lockcon_wait *wait = &slot->nest.waits[i];

		/* The slot may change under this, which only makes the answer a moment old. */
		if ((!i || READ_ONCE(wait->start)) && !data_race(lockcon_is_doubted(wait)))
			return true;
	}
	return false;
}

/*
 * The tracker knows nothing of a task that was stuck before lockcon was loaded. Returns whether
 * @task is such a one. If not, sets *@is_blocked if it is in a forced sleep.
 */
static bool add_if_stuck(struct lockcon_snapshot *snapshot, struct task_struct *task,
			 bool *is_blocked)
{
	struct lockcon_waiter2 waiter = { .flags = LOCKCON_WAITER_UNTIMED };
	struct lockcon_description found = lockcon_room_for(snapshot, &waiter.key);
	struct lockcon_view view = snapshot->view;
	struct lockcon_item *item;

	if (task_is_running(task) || is_tracked(task))
		return false;
	view.keys &= ~LOCKCON_KEY_OBJECT;
	*is_blocked = lockcon_describe_sleeper(&view, task, &found) && !found.in_lock;
	/* Look again, for a wait that has only just begun. */
	if (!found.in_lock || is_tracked(task) || task_is_running(task))
		return false;
	lockcon_description_keep(&found);
	waiter.key.lock = 0;
	if (snapshot->stalled)
		lockcon_stalled_time_sleep(snapshot, &waiter, task);
	item = lockcon_item_new(snapshot);
	if (item)
		item->waiter = waiter;
	return true;
}

static void visit_task(struct lockcon_snapshot *snapshot, struct task_struct *task)
{
	bool untimed, is_blocked = false;

	name_as_holder(snapshot, task);
	untimed = add_if_stuck(snapshot, task, &is_blocked);
	if (snapshot->stalled)
		lockcon_stalled_visit(snapshot, task, is_blocked && !is_tracked(task), untimed);
}

/* Each task has an RCU read-side section of its own, however many there are. */
static int visit_tasks(struct lockcon_snapshot *snapshot)
{
	struct task_struct *task;
	pid_t pid = 0;

	do {
		if (fatal_signal_pending(current))
			return -EINTR;
		rcu_read_lock();
		task = lockcon_next_task(&pid);
		if (task)
			visit_task(snapshot, task);
		rcu_read_unlock();
		cond_resched();
	} while (task);
	return snapshot->nr > snapshot->max ? -ENOSPC : 0;
}

static int fill(struct lockcon_snapshot *snapshot, struct lockcon_output *out)
{
	unsigned int i;
	int err;

	lockcon_tracker_for_each(add_wait, snapshot);
	err = visit_tasks(snapshot);
	if (!err && snapshot->stalled) {
		lockcon_stalled_finish(snapshot);
		lockcon_name_openers(snapshot);
	}
	for (i = 0; !err && i < snapshot->nr; i++)
		err = lockcon_output_reserve(out) ?:
		      lockcon_output_put(out, &snapshot->items[i].waiter);
	return err;
}

/*
 * Puts every waiter in @out, or none if they do not fit. @stalled is for LOCKCON_FETCH_STALLED.
 * The keys have objects and calls unless @objects is NULL. @rec is as in struct
 * lockcon_snapshot. The caller holds the depot.
 */
int lockcon_waiters_list(struct lockcon_output *out, bool stalled, struct lockcon_objects *objects,
			 const struct lockcon_recording *rec)
{
	struct lockcon_snapshot *snapshot;
	int err;

	snapshot = kvzalloc(struct_size(snapshot, items, out->max), GFP_KERNEL);
	if (!snapshot)
		return -ENOMEM;
	snapshot->stalled = stalled;
	snapshot->view = (struct lockcon_view){ task_active_pid_ns(current), objects };
	if (objects)
		snapshot->view.keys = LOCKCON_KEY_OBJECT | LOCKCON_KEY_CALL |
				      (rec ? rec->keys & LOCKCON_KEY_PROCESS : 0);
	snapshot->rec = rec;
	snapshot->max = out->max;
	snapshot->on_cpus = kvcalloc(nr_cpu_ids, sizeof(*snapshot->on_cpus), GFP_KERNEL);
	err = snapshot->on_cpus ? fill(snapshot, out) : -ENOMEM;
	kvfree(snapshot->on_cpus);
	kvfree(snapshot);
	return err;
}
