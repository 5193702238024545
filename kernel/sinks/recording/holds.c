// SPDX-License-Identifier: GPL-2.0
/* Hands each hold to the recordings that time holds. */
#include "core/ticks.h"
#include "lib/store/key.h"
#include "sinks/recording/details.h"
#include "sinks/recording/holds.h"
#include "sinks/recording/running.h"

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
	struct lockcon_key2 key;

	lockcon_make_key(&key, keys, rec->pid_ns, &hold, current);
	lockcon_detail_task(rec, keys & LOCKCON_KEY_PROCESS, &key, current);
	counts = lockcon_table_get(rec->holds, &key);
	if (keys & LOCKCON_KEYS_OF_TASK)
		/* The reader uses this time to tell which of a task's names is the latest. */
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

	/* If a suspend has reset the TSC, now - start_ticks wraps, and so is not the minimum. */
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

/* The task that began @hold at @start, in ticks; NULL if it has exited. Needs RCU. */
static struct task_struct *taker_of(const struct lockcon_wait *hold, u64 start)
{
	u64 age = lockcon_ticks_to_ns(lockcon_elapsed(start, lockcon_ticks()));
	struct task_struct *task = lockcon_waiter_of(hold);

	/* A task younger than the hold has reused the pid. The two clocks may differ by 0.1%. */
	if (task && lockcon_elapsed(task->start_time, lockcon_now()) < age - age / 1024)
		return NULL;
	return task;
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
	struct lockcon_key2 key;

	hold.pid = taken->taker;
	hold.caller = taken->caller;
	rcu_read_lock();
	taker = taker_of(&hold, taken->start);
	lockcon_for_each_running(rec) {
		if (!rec->holds || !lockcon_wants(rec, &hold, taker ?: current))
			continue;
		if (!taker && rec->keys & LOCKCON_KEYS_OF_TASK) {
			lockcon_lose(LOCKCON_LOSS_HOLD);
			continue;
		}
		lockcon_make_key(&key, rec->keys, rec->pid_ns, &hold, taker ?: current);
		lockcon_detail_task(rec, rec->keys & LOCKCON_KEY_PROCESS, &key, taker ?: current);
		counts = lockcon_table_get_other(rec->holds, &key, LOCKCON_CONTEXT_TASK);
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

		if (rec->holds && lockcon_wants(rec, &hold, current))
			add_hold(rec, context, lock, type, taken->caller, taken->start);
	}
}
