// SPDX-License-Identifier: GPL-2.0
/*
 * Remembers which task last took each percpu-rwsem to write. Such a lock records no owner, and
 * may stay held after its taker has exited: that is how a filesystem is frozen.
 *
 * No hook sees the release while lockcon is idle, so an item stays until the lock's next writer
 * replaces it. An item is thus true while a writer holds its lock, provided that every writer
 * since has been seen. The table is a set-associative cache, which evicts the oldest of a set.
 */
#include <linux/hash.h>

#include "core/tracker.h"
#include "lib/owner/taker.h"
#include "lib/store/key.h"

#define SET_BITS	7
#define WAYS		8

/**
 * struct taker - the latest writer of one percpu-rwsem
 * @sequence: odd while the item is being written; a writer claims the item with cmpxchg()
 * @time: when the writer got the lock
 * @key: the lock, and the writer with its pid in the initial namespace
 */
struct taker {
	u32 sequence;
	u64 time;
	struct lockcon_key2 key;
};

static struct taker takers[1 << SET_BITS][WAYS];
/* Every percpu_down_write() that has ended after this time has been seen. */
static u64 trusted_from = U64_MAX;

/* Says whether every percpu_down_write() from now on will be seen. */
void lockcon_takers_trust(bool trust)
{
	WRITE_ONCE(trusted_from, trust ? lockcon_now() : U64_MAX);
}

static struct taker *item_for(unsigned long lock)
{
	struct taker *set = takers[hash_long(lock, SET_BITS)], *oldest = set, *item;

	for (item = set; item < set + WAYS; item++) {
		/* Callers check the item again under its sequence count. */
		if (data_race(item->key.lock) == lock)
			return item;
		if (READ_ONCE(item->time) < READ_ONCE(oldest->time))
			oldest = item;
	}
	return oldest;
}

/* The current task has taken the lock of @wait, which keeps that lock's other writers out. */
void lockcon_taker_note(const struct lockcon_wait *wait)
{
	struct taker *item = item_for(wait->lock);
	u32 sequence = READ_ONCE(item->sequence);

	/* If this fails, another lock is evicting the item, and this lock is left with none. */
	if (sequence & 1 || cmpxchg(&item->sequence, sequence, sequence + 1) != sequence)
		return;
	WRITE_ONCE(item->time, lockcon_now());
	lockcon_make_key(&item->key, LOCKCON_KEY_LOCK | LOCKCON_KEY_CALLER | LOCKCON_KEYS_OF_TASK,
			 NULL, wait, current);
	/* Pairs with lockcon_taker_find(). */
	smp_store_release(&item->sequence, sequence + 2);
}

/**
 * lockcon_taker_find - find who took a percpu-rwsem that a writer holds; needs RCU
 * @lock: its address, which is not followed
 * @ns: for the taker's pid, or NULL for the initial namespace
 * @key: receives the taker, and the function that took the lock
 * @task: receives the taker, which RCU keeps alive; NULL if the taker has exited
 *
 * Return: false if the taker is not known.
 */
bool lockcon_taker_find(unsigned long lock, struct pid_namespace *ns, struct lockcon_key2 *key,
			struct task_struct **task)
{
	const struct taker *item = item_for(lock);
	/* Pairs with lockcon_taker_note(). */
	u32 sequence = smp_load_acquire(&item->sequence);
	/* The copy is whole if the sequence count does not change meanwhile. */
	struct taker copy = data_race(*item);

	/* Finish the copy before reading the count again. */
	smp_rmb();
	if (sequence & 1 || READ_ONCE(item->sequence) != sequence || copy.key.lock != lock ||
	    copy.time < max(READ_ONCE(trusted_from), READ_ONCE(lockcon_calls_doubted_at)))
		return false;

	*key = copy.key;
	key->lock = 0;
	*task = pid_task(find_pid_ns(key->pid, &init_pid_ns), PIDTYPE_PID);
	if (*task && ((*task)->start_time != key->task_start || READ_ONCE((*task)->exit_state)))
		*task = NULL;
	if (ns && ns != &init_pid_ns)
		key->pid = *task ? task_pid_nr_ns(*task, ns) : 0;
	return true;
}
