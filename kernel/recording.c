// SPDX-License-Identifier: GPL-2.0
/* Hands each event to the recordings that want it, under the key that each has chosen. */
#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/rculist.h>
#include <linux/sched/signal.h>

#include "depot.h"
#include "lockset.h"
#include "loss.h"
#include "place.h"
#include "recording.h"

#define MAX_ANCESTORS	128

static DEFINE_MUTEX(running_mutex);
static LIST_HEAD(running);

#define for_each_running(rec) \
	list_for_each_entry_rcu(rec, &running, node, rcu_read_lock_sched_held())

static bool in_family(const struct lockcon_recording *rec, struct task_struct *task)
{
	unsigned int i;

	/* The parent link of a task that has been reaped is no longer kept up. */
	if (!pid_alive(task))
		return false;

	for (i = 0; i < MAX_ANCESTORS; i++) {
		if (task_tgid(task) == rec->pid)
			return i || rec->target == LOCKCON_TARGET_PROCESS;
		if (!task->pid)
			return false;
		task = rcu_dereference_check(task->real_parent, rcu_read_lock_sched_held());
	}
	lockcon_lose(LOCKCON_LOSS_ANCESTRY);
	return false;
}

static bool wants(const struct lockcon_recording *rec, const struct lockcon_wait *wait,
		  struct task_struct *task)
{
	if (!(rec->types & BIT(wait->type)))
		return false;
	return rec->target == LOCKCON_TARGET_ALL ||
	       (wait->context == LOCKCON_CONTEXT_TASK && in_family(rec, task));
}

static __always_inline void make_key(struct lockcon_key *key, u32 keys,
				     const struct lockcon_wait *wait, struct task_struct *task)
{
	*key = (struct lockcon_key){ .type = wait->type, .context = wait->context };

	if (keys & LOCKCON_KEY_LOCK)
		key->lock = wait->lock;
	if (keys & LOCKCON_KEY_CALLER)
		key->caller = wait->caller;
	if (keys & LOCKCON_KEY_STACK)
		key->stack = wait->stack;
	if (keys & LOCKCON_KEY_TASK && wait->context == LOCKCON_CONTEXT_TASK) {
		key->pid = task->pid;
		key->task_start = task->start_time;
		/* The kernel pads it. A rename may tear the copy, but never unterminate it. */
		memcpy(key->comm, task->comm, sizeof(key->comm));
	}
}

/* A wait that began before @rec did counts only from then. */
static __always_inline struct lockcon_counts counts_of(const struct lockcon_recording *rec,
						       const struct lockcon_wait *wait, u64 end)
{
	u64 time = min(wait->time, lockcon_elapsed(rec->start, end));

	return (struct lockcon_counts){
		.contended	= 1,
		.failed		= wait->failed,
		.wait_total	= time,
		.wait_spin	= min(wait->spin, time),
		.wait_min	= time,
		.wait_max	= time,
		.last		= end,
	};
}

static void need_caller(struct lockcon_wait *wait, const struct lockcon_frame *from)
{
	if (!wait->caller)
		wait->caller = lockcon_caller(from).ip;
}

static bool has_stack(const struct lockcon_wait *wait)
{
	unsigned int nr;

	return lockcon_depot_fetch(wait->stack, &nr);
}

/* Does the costly work at a wait's start, while the waiter does not yet hold the lock. */
void lockcon_recordings_prepare(struct lockcon_wait *wait, const struct lockcon_frame *from)
{
	struct lockcon_recording *rec;
	u32 depth = 0;
	bool caller = false;

	for_each_running(rec) {
		if (rec->lockset && !lockcon_lockset_has(rec->lockset, wait->lock, wait->type))
			wait->first = true;
		if (rec->views[0].keys & (LOCKCON_KEY_CALLER | LOCKCON_KEY_STACK) &&
		    wants(rec, wait, current)) {
			caller = true;
			depth = max(depth, rec->max_stack);
		}
	}

	if (depth)
		wait->stack = lockcon_depot_save_stack(from, depth, &wait->caller);
	else if (caller || wait->first)
		need_caller(wait, from);
}

void lockcon_recordings_add_wait(struct lockcon_wait *wait, u64 now,
				 const struct lockcon_frame *from)
{
	struct lockcon_recording *rec;

	for_each_running(rec) {
		struct lockcon_counts counts = counts_of(rec, wait, now);
		unsigned int i;

		if (now > READ_ONCE(rec->stop) || !wants(rec, wait, current))
			continue;
		if (rec->max_stack && unlikely(wait->start < rec->start) && !has_stack(wait))
			wait->stack = lockcon_depot_save_stack(from, rec->max_stack, &wait->caller);

		for (i = 0; i < rec->nr_views; i++) {
			u32 keys = rec->views[i].keys;
			struct lockcon_key key;

			counts.acquires = 0;
			if (unlikely(wait->first) && rec->lockset && keys & LOCKCON_KEY_LOCK) {
				lockcon_lockset_add(rec->lockset, wait->lock, wait->type);
				keys |= LOCKCON_KEY_CALLER;
				/* The call that led to this wait was passed over. */
				counts.acquires = READ_ONCE(rec->acquires);
			}
			/* Unknown so far only if @rec started in mid-wait. */
			if (keys & LOCKCON_KEY_CALLER)
				need_caller(wait, from);

			make_key(&key, keys, wait, current);
			lockcon_counts_add(lockcon_table_get(rec->views[i].table, &key), &counts);
		}
	}
}

void lockcon_recordings_add_acquire(enum lockcon_context context, unsigned long lock,
				    enum lockcon_type type)
{
	const struct lockcon_wait call = { .lock = lock, .type = type, .context = context };
	struct lockcon_recording *rec;
	unsigned int i;

	for_each_running(rec) {
		if (!READ_ONCE(rec->acquires) || !wants(rec, &call, current))
			continue;

		for (i = 0; i < rec->nr_views; i++) {
			const struct lockcon_view *view = &rec->views[i];
			struct lockcon_counts *counts;
			struct lockcon_key key;

			if (rec->lockset && view->keys & LOCKCON_KEY_LOCK &&
			    !lockcon_lockset_has(rec->lockset, lock, type))
				continue;

			make_key(&key, view->keys, &call, current);
			counts = lockcon_table_get(view->table, &key);
			WRITE_ONCE(counts->acquires, counts->acquires + 1);
		}
	}
}

/* Describes in @row a wait that was in flight when @rec stopped, if @rec wants it. */
bool lockcon_recording_in_flight(const struct lockcon_recording *rec,
				 const struct lockcon_wait *wait, struct lockcon_row *row)
{
	struct lockcon_wait so_far = *wait;
	struct task_struct *task;
	bool wanted;

	if (wait->start > rec->stop)
		return false;

	so_far.time = rec->stop - wait->start;
	so_far.spin = 0;
	if (rec->max_stack && !has_stack(wait))
		so_far.stack = 0;
	row->flags = LOCKCON_ROW_WAITING;
	row->counts = counts_of(rec, &so_far, rec->stop);

	rcu_read_lock();
	task = wait->pid ? pid_task(find_pid_ns(wait->pid, &init_pid_ns), PIDTYPE_PID) : &init_task;
	wanted = task && wants(rec, wait, task);
	if (wanted)
		make_key(&row->key, rec->views[0].keys, &so_far, task);
	if (wanted && row->key.lock)
		row->key.place = lockcon_place_of(wait->lock, task);
	rcu_read_unlock();
	return wanted;
}

void lockcon_recording_start(struct lockcon_recording *rec)
{
	mutex_lock(&running_mutex);
	rec->start = lockcon_now();
	rec->stop = U64_MAX;
	list_add_tail_rcu(&rec->node, &running);
	mutex_unlock(&running_mutex);
}

/* Probes may go on using @rec for a grace period. */
void lockcon_recording_stop(struct lockcon_recording *rec)
{
	mutex_lock(&running_mutex);
	WRITE_ONCE(rec->stop, lockcon_now());
	list_del_rcu(&rec->node);
	mutex_unlock(&running_mutex);
}
