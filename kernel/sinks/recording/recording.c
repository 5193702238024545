// SPDX-License-Identifier: GPL-2.0
/* Hands each event to the recordings that want it, under the key that each has chosen. */
#include <linux/mutex.h>

#include "core/held_locks.h"
#include "core/ticks.h"
#include "core/tracker.h"
#include "lib/naming/place.h"
#include "lib/store/depot.h"
#include "lib/store/key.h"
#include "sinks/recording/in_flight.h"
#include "sinks/recording/journal.h"
#include "sinks/recording/recording.h"

static DEFINE_MUTEX(running_mutex);
LIST_HEAD(lockcon_running);

static __always_inline bool wants(const struct lockcon_recording *rec,
				  const struct lockcon_wait *wait, struct task_struct *task)
{
	const struct lockcon_filter *filter = &rec->filter;

	if (!(rec->types & BIT(wait->type)))
		return false;
	if (unlikely(filter->filtered) &&
	    !lockcon_filter_passes(filter, wait->context, wait->lock, wait->cpu, task))
		return false;
	return filter->target == LOCKCON_TARGET_ALL ||
	       (wait->context == LOCKCON_CONTEXT_TASK && lockcon_filter_has_task(filter, task));
}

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

/* Does the costly work at a wait's start, while the waiter does not yet hold the lock. */
void lockcon_recordings_prepare(struct lockcon_wait *wait, const struct lockcon_frame *from)
{
	struct lockcon_recording *rec;
	u32 depth = 0;
	bool caller = false;

	lockcon_for_each_running(rec) {
		if (rec->journal)
			lockcon_journal_begin(rec->journal, wait, wants(rec, wait, current));
		if (rec->keys & (LOCKCON_KEY_CALLER | LOCKCON_KEY_STACK) &&
		    wants(rec, wait, current)) {
			caller = true;
			depth = max(depth, rec->max_stack);
		}
	}

	if (depth)
		wait->stack = lockcon_depot_save_stack(from, depth, &wait->caller);
	else if (caller)
		need_caller(wait, from);
}

/* Adds @wait to @rec, whatever that takes. */
static noinline void add_wait(const struct lockcon_recording *rec, struct lockcon_wait *wait,
			      u64 now, const struct lockcon_frame *from)
{
	struct lockcon_counts counts = counts_of(rec, wait, now);
	struct lockcon_key key;

	/* These are unknown so far only if @rec started in mid-wait. */
	if (rec->max_stack && unlikely(wait->start < rec->start) && !has_stack(wait))
		wait->stack = lockcon_depot_save_stack(from, rec->max_stack, &wait->caller);
	if (rec->keys & LOCKCON_KEY_CALLER)
		need_caller(wait, from);

	lockcon_make_key(&key, rec->keys, rec->pid_ns, wait, current);
	if (rec->keys & LOCKCON_KEY_LENGTH)
		key.length = lockcon_length_class(counts.wait_total);
	if (!rec->journal || !lockcon_journal_end(rec->journal, wait, now, &key, &counts))
		lockcon_counts_add(lockcon_table_get(rec->table, &key), &counts);
}

/* The same, if @wait is like the last. This is what lengthens a critical section. */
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

/* The two commonest views each get a copy without the tests for keys. */
static __always_inline bool add_quickly(const struct lockcon_recording *rec,
					const struct lockcon_wait *wait, u64 now)
{
	if (rec->keys == LOCKCON_KEY_CALLER)
		return add_usual_wait(rec, LOCKCON_KEY_CALLER, wait, now);
	if (rec->keys == LOCKCON_KEY_TASK)
		return add_usual_wait(rec, LOCKCON_KEY_TASK, wait, now);
	return add_usual_wait(rec, rec->keys, wait, now);
}

/*
 * Keeps @wait as one that was in flight when @rec stopped, if it was and @rec wants it.
 * @live is where the wait was copied from, or NULL if it is the current context's own.
 */
static noinline void keep_in_flight(const struct lockcon_recording *rec,
				    const struct lockcon_wait *wait,
				    const struct lockcon_wait *live, struct task_struct *task)
{
	struct lockcon_row row = { .flags = LOCKCON_ROW_WAITING };
	struct lockcon_wait so_far = *wait;

	if (wait->start > rec->stop || !wants(rec, wait, task))
		return;

	so_far.time = rec->stop - wait->start;
	so_far.spin = 0;
	so_far.flags = 0;
	if (rec->max_stack && !has_stack(wait))
		so_far.stack = 0;
	row.counts = counts_of(rec, &so_far, rec->stop);
	lockcon_make_key(&row.key, rec->keys, rec->pid_ns, &so_far, task);
	if (row.key.lock)
		row.key.place = live ? lockcon_place_of_other(wait, live, task) :
					lockcon_place_of(wait->lock, task);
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
		} else if (!wants(rec, wait, current)) {
			if (rec->journal)
				lockcon_journal_end(rec->journal, wait, now, NULL, NULL);
		} else if (rec->journal || wait->start < rec->start ||
			   !add_quickly(rec, wait, now)) {
			add_wait(rec, wait, now, from);
		}
	}
}

static noinline struct lockcon_counts *hold_cell(const struct lockcon_recording *rec,
						 enum lockcon_context context, unsigned long lock,
						 enum lockcon_type type, unsigned long caller)
{
	const struct lockcon_wait hold = {
		.lock = lock, .caller = caller, .type = type, .context = context,
	};
	/* Pairs with raise_version(). */
	u32 version = smp_load_acquire(&rec->cache.version), keys = rec->keys;
	struct lockcon_counts *counts;
	struct lockcon_key key;

	lockcon_make_key(&key, keys, rec->pid_ns, &hold, current);
	counts = lockcon_table_get(rec->holds, &key);
	if (keys & (LOCKCON_KEY_TASK | LOCKCON_KEY_CGROUP))
		/* That tells which of a task's names is its latest. */
		WRITE_ONCE(counts->last, lockcon_now());
	else
		*lockcon_hold_cache_line(&rec->cache, context, lock, caller) =
			(struct lockcon_cached_cell){ lock, caller, type, version, counts };
	return counts;
}

/* A hold that began before @rec did counts only from then. */
static __always_inline u64 hold_time(const struct lockcon_recording *rec, u64 start)
{
	u64 now = lockcon_ticks();

	/* If a suspend has restarted the counter, the second of these wraps and limits nothing. */
	return lockcon_ticks_to_ns(min(lockcon_elapsed(start, now), now - rec->start_ticks));
}

static __always_inline void add_hold(const struct lockcon_recording *rec,
				     enum lockcon_context context, unsigned long lock,
				     enum lockcon_type type, unsigned long caller, u64 start)
{
	u64 time = hold_time(rec, start);
	const struct lockcon_cached_cell *line;
	struct lockcon_counts *counts;

	lock &= rec->cache.lock_mask;
	caller &= rec->cache.caller_mask;
	line = lockcon_hold_cache_line(&rec->cache, context, lock, caller);
	if (likely(line->version == READ_ONCE(rec->cache.version) && line->lock == lock &&
		   line->caller == caller && line->type == type))
		counts = line->counts;
	else
		counts = hold_cell(rec, context, lock, type, caller);
	lockcon_counts_add_hold(counts, time);
}

/*
 * A hold belongs to the task that took the lock, even if another releases it. If the taker has
 * exited, the releaser stands in for it in the filters, but never in a row.
 */
static noinline void add_others_hold(unsigned long lock, enum lockcon_type type,
				     const struct lockcon_taken *taken)
{
	struct lockcon_wait hold = lockcon_here(LOCKCON_CONTEXT_TASK, lock, type);
	struct lockcon_recording *rec;
	struct lockcon_counts *counts;
	struct task_struct *taker;
	struct lockcon_key key;

	hold.pid = taken->taker;
	hold.caller = taken->caller;
	rcu_read_lock();
	taker = lockcon_waiter_of(&hold);
	lockcon_for_each_running(rec) {
		if (!rec->holds || !wants(rec, &hold, taker ?: current))
			continue;
		if (!taker && rec->keys & (LOCKCON_KEY_TASK | LOCKCON_KEY_CGROUP)) {
			lockcon_lose(LOCKCON_LOSS_HOLD);
			continue;
		}
		lockcon_make_key(&key, rec->keys, rec->pid_ns, &hold, taker ?: current);
		counts = lockcon_table_get_other(rec->holds, &key);
		lockcon_counts_add_hold(counts, hold_time(rec, taken->start));
		WRITE_ONCE(counts->last, lockcon_now());
	}
	rcu_read_unlock();
}

/* Every unlock comes here while holds are timed. */
void lockcon_recordings_add_hold(enum lockcon_context context, unsigned long lock,
				 enum lockcon_type type, const struct lockcon_taken *taken)
{
	struct lockcon_recording *rec;

	if (unlikely(taken->taker) && context == LOCKCON_CONTEXT_TASK) {
		add_others_hold(lock, type, taken);
		return;
	}
	lockcon_for_each_running(rec) {
		const struct lockcon_wait hold = lockcon_here(context, lock, type);

		if (rec->holds && wants(rec, &hold, current))
			add_hold(rec, context, lock, type, taken->caller, taken->start);
	}
}

void lockcon_recording_start(struct lockcon_recording *rec)
{
	mutex_lock(&running_mutex);
	rec->start = lockcon_now();
	rec->start_ticks = lockcon_ticks();
	rec->stop = U64_MAX;
	list_add_tail_rcu(&rec->node, &lockcon_running);
	mutex_unlock(&running_mutex);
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

/*
 * Each wait that began before the stop is either counted as ended, or kept as in flight:
 * by the search below, or by its own probe if it ends before the search gets to it.
 * No probe is using @rec when this returns.
 */
void lockcon_recording_stop(struct lockcon_recording *rec)
{
	/* Waits are counted until the store, so nothing may come between that and the reading. */
	local_irq_disable();
	/* Publishes rec->in_flight; pairs with lockcon_recordings_add_wait(). */
	smp_store_release(&rec->stop, lockcon_now());
	local_irq_enable();
	/* After this, no probe is about to count a wait that the search can still find. */
	synchronize_rcu();
	lockcon_tracker_for_each(keep_other, rec);
	/* And after this, each wait that the search has missed has been kept by its probe. */
	synchronize_rcu();

	mutex_lock(&running_mutex);
	list_del_rcu(&rec->node);
	mutex_unlock(&running_mutex);
	synchronize_rcu();
}
