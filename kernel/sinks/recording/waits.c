// SPDX-License-Identifier: GPL-2.0
/* Hands each wait to the recordings that want it, under the key that each has chosen. */
#include "core/tracker.h"
#include "lib/describe/describe.h"
#include "lib/store/depot.h"
#include "lib/store/key.h"
#include "lib/unwind/caller.h"
#include "lib/unwind/stack_id.h"
#include "lib/user/user_stacks.h"
#include "sinks/recording/details.h"
#include "sinks/recording/in_flight.h"
#include "sinks/recording/waits.h"

/* A wait that began before @rec did counts only from then. */
static __always_inline struct lockcon_counts counts_of(const struct lockcon_recording *rec,
						       const struct lockcon_wait *wait, u64 end)
{
	u64 time = min(wait->time, lockcon_elapsed(rec->start, end));

	return (struct lockcon_counts){
		.contended	= 1,
		.failed		= !!(wait->flags & LOCKCON_FAILED),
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

	return lockcon_depot_fetch(LOCKCON_DEPOT_STACK, wait->stack, &nr);
}

/* For a wait of the current context's that has ended. */
static noinline void add_details(const struct lockcon_recording *rec, struct lockcon_key2 *key,
				 const struct lockcon_wait *wait, u64 now)
{
	lockcon_detail_wait(rec, key, wait);
	if (rec->keys & LOCKCON_KEY_USER_STACK && wait->context == LOCKCON_CONTEXT_TASK)
		key->user_stack = lockcon_user_stack_take(rec->user_stacks, LOCKCON_WAITER,
							  wait->time, now);
}

/* Does the costly work at a wait's start, while the waiter does not yet hold the lock. */
void lockcon_recordings_prepare(struct lockcon_wait *wait, const struct lockcon_frame *from)
{
	struct lockcon_recording *rec;
	u32 depth = 0;
	bool caller = false;

	lockcon_for_each_running(rec) {
		if (rec->row_keys & (LOCKCON_KEY_CALLER | LOCKCON_KEY_STACK) &&
		    lockcon_wants(rec, wait, current)) {
			caller = true;
			depth = max(depth, rec->max_stack);
		}
	}

	if (depth)
		wait->stack = lockcon_stack_id(from, depth, &wait->caller);
	else if (caller)
		need_caller(wait, from);
}

/* Adds @wait to @rec, whatever that takes. */
static noinline void add_wait(const struct lockcon_recording *rec, struct lockcon_wait *wait,
			      u64 now, const struct lockcon_frame *from)
{
	struct lockcon_counts counts = counts_of(rec, wait, now);
	struct lockcon_key2 key __uninitialized;

	/* These are unknown so far only if @rec started in mid-wait. */
	if (rec->max_stack && unlikely(wait->start < rec->start) && !has_stack(wait))
		wait->stack = lockcon_stack_id(from, rec->max_stack, &wait->caller);
	if (rec->row_keys & LOCKCON_KEY_CALLER)
		need_caller(wait, from);

	lockcon_make_key(&key, rec->row_keys, rec->pid_ns, wait, current);
	if (rec->row_keys & LOCKCON_DETAIL_KEYS)
		add_details(rec, &key, wait, now);
	if (rec->row_keys & LOCKCON_KEY_LENGTH)
		key.length = lockcon_length_class(counts.wait_total);
	lockcon_counts_add(lockcon_table_get(rec->table, &key), &counts);
}

/* The same, if the key's cell is in its home position. The waiter holds its lock meanwhile. */
static __always_inline bool add_usual_wait(const struct lockcon_recording *rec, u32 keys,
					   const struct lockcon_wait *wait, u64 now)
{
	struct lockcon_key_regs regs = lockcon_make_key_regs(keys, rec->pid_ns, wait->context, wait,
							     current);
	struct lockcon_counts *counts;

	if (keys & LOCKCON_KEY_LENGTH)
		regs.tag |= (u64)lockcon_length_class(wait->time) << LOCKCON_TAG_LENGTH_SHIFT;
	if (!lockcon_table_peek(rec->table, &regs, &counts))
		return false;
	lockcon_counts_add_wait(counts, wait->time, wait->spin, wait->flags & LOCKCON_FAILED, now);
	return true;
}

/* The commonest views each get a copy without the tests for keys. */
static __always_inline bool add_quickly(const struct lockcon_recording *rec,
					const struct lockcon_wait *wait, u64 now)
{
	if (rec->row_keys == LOCKCON_KEY_CALLER)
		return add_usual_wait(rec, LOCKCON_KEY_CALLER, wait, now);
	if (rec->row_keys == LOCKCON_KEY_TASK)
		return add_usual_wait(rec, LOCKCON_KEY_TASK, wait, now);
	if (rec->row_keys == LOCKCON_KEY_LOCK)
		return add_usual_wait(rec, LOCKCON_KEY_LOCK, wait, now);
	if (!rec->row_keys)
		return add_usual_wait(rec, 0, wait, now);
	return !(rec->row_keys & LOCKCON_DETAIL_KEYS) &&
	       add_usual_wait(rec, rec->row_keys & ~LOCKCON_DETAIL_KEYS, wait, now);
}

/*
 * Keeps @wait as one that was in flight when @rec stopped, if it was and @rec wants it.
 * @live is where the wait was copied from, or NULL if it is the current context's own.
 */
static noinline void keep_in_flight(const struct lockcon_recording *rec,
				    const struct lockcon_wait *wait,
				    const struct lockcon_wait *live, struct task_struct *task)
{
	struct lockcon_row2 row = { .flags = LOCKCON_ROW_WAITING };
	const struct lockcon_view view = { rec->pid_ns, rec->objects, rec->keys };
	struct lockcon_wait so_far = *wait;
	union lockcon_slab_object slab = {};
	struct lockcon_key2 whole;
	struct lockcon_description found = { &whole, &slab };

	/* The reader of a recording by lock lists these waits itself, with their callers. */
	if (rec->row_keys != rec->keys || wait->start > rec->stop ||
	    !lockcon_wants(rec, wait, task))
		return;

	so_far.time = rec->stop - wait->start;
	so_far.spin = 0;
	so_far.flags = 0;
	if (rec->max_stack && !has_stack(wait))
		so_far.stack = 0;
	row.counts = counts_of(rec, &so_far, rec->stop);
	lockcon_make_key(&row.key, rec->keys, rec->pid_ns, &so_far, task);

	/* If the wait has ended meanwhile, the task may be in another call. */
	if (lockcon_describe_wait(&view, task, wait, live, &found))
		row.key.call = whole.call;
	if (rec->keys & LOCKCON_KEY_LOCK) {
		lockcon_description_keep(&found);
		row.key.place = whole.place;
	}
	row.key.object = whole.object;
	row.key.process = whole.process;
	lockcon_in_flight_add(rec->in_flight, wait, &row);
}

void lockcon_recordings_add_wait(struct lockcon_wait *wait, u64 now,
				 const struct lockcon_frame *from)
{
	struct lockcon_recording *rec;

	lockcon_for_each_listed(rec) {
		/* Pairs with lockcon_recording_stop(). */
		if (unlikely(now > smp_load_acquire(&rec->stop))) {
			keep_in_flight(rec, wait, NULL, current);
		} else if (lockcon_wants(rec, wait, current) &&
			   (wait->start < rec->start || !add_quickly(rec, wait, now))) {
			add_wait(rec, wait, now, from);
		}
	}
}

static void keep_other(const struct lockcon_wait *wait, const struct lockcon_wait *live, void *rec)
{
	struct task_struct *task;

	rcu_read_lock();
	task = lockcon_waiter_of(wait);
	if (task)
		keep_in_flight(rec, wait, live, task);
	rcu_read_unlock();
	cond_resched();
}

/* Keeps the waits that are in flight as @rec stops. It may sleep. */
void lockcon_recording_keep_in_flight(struct lockcon_recording *rec)
{
	lockcon_tracker_for_each(keep_other, rec);
}
