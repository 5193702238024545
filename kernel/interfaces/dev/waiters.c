// SPDX-License-Identifier: GPL-2.0
/*
 * Who is waiting now, and on whom. This is for a machine that is stuck, so it
 * attaches nothing, waits for no grace period, and waits for no lock of the
 * kernel's but those of the allocator.
 *
 * A lock's owner field may point to a task that is long gone. It is only ever
 * compared with the tasks that exist.
 */
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/rtmutex.h>
#include <linux/rwbase_rt.h>
#include <linux/rwsem.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/task_slot.h"
#include "core/tracker.h"
#include "interfaces/dev/waiters.h"
#include "lib/naming/place.h"
#include "lib/store/depot.h"
#include "lib/store/key.h"
#include "lib/unwind/task_stack.h"

#define OWNER_FLAGS		7UL
#define RWSEM_READER_OWNED	1UL
#define READERS			1UL	/* in place of an owner */

struct item {
	struct lockcon_waiter2 waiter;
	struct hlist_node by_owner;
	unsigned long owner;
	pid_t pid;
};

struct snapshot {
	DECLARE_HASHTABLE(by_owner, 10);
	unsigned long ips[LOCKCON_MAX_STACK];
	unsigned int nr_ips;
	unsigned int nr;	/* may exceed max */
	unsigned int max;
	struct item items[];
};

static unsigned long owner_field(unsigned long lock, size_t offset)
{
	unsigned long owner;

	return copy_from_kernel_nofault(&owner, (void *)lock + offset, sizeof(owner)) ? 0 : owner;
}

/* An address, READERS, or 0. It means something only if the wait is in flight afterwards. */
static unsigned long owner_of(const struct lockcon_wait *wait)
{
	unsigned long owner;

	switch (wait->type) {
#ifndef CONFIG_PREEMPT_RT
	case LOCKCON_TYPE_MUTEX:
		return owner_field(wait->lock, offsetof(struct mutex, owner)) & ~OWNER_FLAGS;
	case LOCKCON_TYPE_RWSEM_R:
	case LOCKCON_TYPE_RWSEM_W:
		owner = owner_field(wait->lock, offsetof(struct rw_semaphore, owner));
		return owner & RWSEM_READER_OWNED ? READERS : owner & ~OWNER_FLAGS;
#endif
	case LOCKCON_TYPE_RT_MUTEX:
		owner = owner_field(wait->lock, offsetof(struct rt_mutex_base, owner));
		return owner & ~OWNER_FLAGS;
	case LOCKCON_TYPE_RWLOCK_RT_R:
		owner = owner_field(wait->lock, offsetof(struct rwbase_rt, rtmutex.owner));
		return owner & ~OWNER_FLAGS;
	case LOCKCON_TYPE_RWLOCK_RT_W:
		return READERS;
	default:
		return 0;
	}
}

/* Reads where @task has stopped, and says whether that is in the locking code. */
static bool read_stack(struct snapshot *snapshot, struct task_struct *task)
{
	bool in_lock;

	snapshot->nr_ips = lockcon_task_stack(task, snapshot->ips, LOCKCON_MAX_STACK, &in_lock);
	return in_lock;
}

/* Puts the stack that was read last in @key. */
static void keep_stack(const struct snapshot *snapshot, struct lockcon_key2 *key)
{
	if (!snapshot->nr_ips)
		return;
	key->caller = snapshot->ips[0];
	key->stack = lockcon_depot_save(LOCKCON_DEPOT_STACK, snapshot->ips, snapshot->nr_ips);
}

static struct item *new_item(struct snapshot *snapshot)
{
	return snapshot->nr++ < snapshot->max ? &snapshot->items[snapshot->nr - 1] : NULL;
}

static void add_wait(const struct lockcon_wait *wait, const struct lockcon_wait *live, void *arg)
{
	unsigned long owner = owner_of(wait);
	struct snapshot *snapshot = arg;
	struct task_struct *task;
	struct lockcon_key2 key;
	struct item *item;

	rcu_read_lock();
	task = lockcon_waiter_of(wait);
	if (task) {
		lockcon_make_key(&key, ~LOCKCON_KEY_STACK, task_active_pid_ns(current), wait,
				 task);
		key.place = lockcon_place_of_other(wait, live, task);
		if (lockcon_may_sleep(wait->type)) {
			read_stack(snapshot, task);
			keep_stack(snapshot, &key);
		}
	}
	rcu_read_unlock();
	cond_resched();

	item = task && lockcon_still_waiting(live, wait->start) ? new_item(snapshot) : NULL;
	if (!item)
		return;
	item->waiter.key = key;
	item->waiter.time = lockcon_elapsed(wait->start, lockcon_now());
	item->waiter.flags = owner == READERS ? LOCKCON_WAITER_READERS : 0;
	item->owner = owner;
	item->pid = wait->pid;
	hash_add(snapshot->by_owner, &item->by_owner, owner);
}

static void describe_task(struct lockcon_key2 *key, struct task_struct *task)
{
	const struct lockcon_wait nothing = {};

	lockcon_make_key(key, LOCKCON_KEYS_OF_TASK, task_active_pid_ns(current),
			 &nothing, task);
}

static void name_as_holder(struct snapshot *snapshot, struct task_struct *task)
{
	struct lockcon_key2 key = {};
	struct item *item;

	hash_for_each_possible(snapshot->by_owner, item, by_owner, (unsigned long)task) {
		/* A lock that has been handed to its waiter has no holder to blame. */
		if (item->owner != (unsigned long)task || item->pid == task->pid)
			continue;
		if (!*key.comm) {
			describe_task(&key, task);
			read_stack(snapshot, task);
			keep_stack(snapshot, &key);
		}
		item->waiter.holder = key;
		item->waiter.flags |= LOCKCON_WAITER_HOLDER;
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

/* The tracker knows nothing of a task that was stuck before lockcon was loaded. */
static void add_if_stuck(struct snapshot *snapshot, struct task_struct *task)
{
	struct item *item;

	if (task_is_running(task) || is_tracked(task))
		return;
	/* Look again, for a wait that has only just begun. */
	if (!read_stack(snapshot, task) || is_tracked(task) || task_is_running(task))
		return;

	item = new_item(snapshot);
	if (!item)
		return;
	item->waiter.flags = LOCKCON_WAITER_UNTIMED;
	describe_task(&item->waiter.key, task);
	keep_stack(snapshot, &item->waiter.key);
}

/* By pid, so that each task has an RCU read-side section of its own, however many there are. */
static void visit_tasks(struct snapshot *snapshot)
{
	struct task_struct *task;
	struct pid *pid;
	pid_t next = 1;

	while (next && !fatal_signal_pending(current)) {
		rcu_read_lock();
		pid = find_ge_pid(next, &init_pid_ns);
		next = pid ? pid_nr(pid) + 1 : 0;
		task = pid_task(pid, PIDTYPE_PID);
		if (task) {
			name_as_holder(snapshot, task);
			add_if_stuck(snapshot, task);
		}
		rcu_read_unlock();
		cond_resched();
	}
}

/* Puts every waiter in @out, or none if they do not fit. The caller holds the depot. */
int lockcon_waiters_list(struct lockcon_output *out)
{
	struct snapshot *snapshot = kvzalloc(struct_size(snapshot, items, out->max), GFP_KERNEL);
	unsigned int i;
	int err;

	if (!snapshot)
		return -ENOMEM;
	snapshot->max = out->max;
	lockcon_tracker_for_each(add_wait, snapshot);
	visit_tasks(snapshot);

	err = snapshot->nr > snapshot->max ? -ENOSPC : 0;
	for (i = 0; !err && i < snapshot->nr; i++)
		err = lockcon_output_reserve(out) ?:
		      lockcon_output_put(out, &snapshot->items[i].waiter);
	kvfree(snapshot);
	return err;
}
