// SPDX-License-Identifier: GPL-2.0
/*
 * A recording's journal: waits, releases and scheduling, event by event.
 *
 * To split a wait among its holders, each release would have to visit every
 * waiter, with the lock held and across CPUs. So the probes only write down what
 * happened, each on its own CPU, and the reader does the sums.
 *
 * An entry is stored without the fields at its end that it does not use. When a
 * CPU's ring is full, entries are dropped, and the reader is told from when.
 */
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core/tracker.h"
#include "core/waiter_hash.h"
#include "lib/naming/place.h"
#include "lib/store/key.h"
#include "lib/unwind/caller.h"
#include "lib/unwind/stack_id.h"
#include "lib/unwind/tail_call.h"
#include "sinks/recording/journal.h"

#define CPU_BYTES	SZ_4M
#define MAX_BYTES	SZ_256M

/* Keeps a wait that began before the journal did in the waiter hash, until that wait ends. */
struct pin {
	struct list_head node;
	const struct lockcon_wait *live;
	struct lockcon_wait wait;
};

static_assert(sizeof(struct lockcon_entry2) <= LOCKCON_MAX_RING_RECORD);

/* Writes the first @size bytes of @entry, in any context. False if there was no room. */
bool lockcon_journal_write(struct lockcon_journal *journal, const struct lockcon_entry2 *entry,
			   size_t size)
{
	const u64 *from = (const u64 *)entry;
	size_t i;
	u64 *to;

	size = ALIGN(size, sizeof(*to));
	preempt_disable_notrace();
	/* The reader needs every task's name and times, whatever else it misses. */
	to = lockcon_rings_claim(&journal->rings, size, entry->time,
				 entry->what == LOCKCON_ENTRY_TASK);
	if (likely(to)) {
		for (i = 0; i < size / sizeof(*to); i++)
			to[i] = from[i];
		lockcon_journal_commit(journal);
	} else {
		lockcon_lose(LOCKCON_LOSS_JOURNAL);
	}
	preempt_enable_notrace();
	return to;
}

static __always_inline void describe(struct lockcon_entry2 *entry, enum lockcon_what what,
				     const struct lockcon_wait *wait, u64 time, bool wanted)
{
	entry->time = time;
	entry->pid = wait->context == LOCKCON_CONTEXT_TASK ? wait->pid : 0;
	entry->what = what;
	entry->type = wait->type;
	entry->flags = (wanted ? LOCKCON_ENTRY_WANTED : 0) |
		       (wait->flags & LOCKCON_FAILED ? LOCKCON_ENTRY_FAILED : 0);
	entry->lock = wait->lock;
	entry->start = wait->start;
}

/* Writes an entry that has no key. False if there was no room. */
static __always_inline bool write_brief(struct lockcon_journal *journal, enum lockcon_what what,
					const struct lockcon_wait *wait, u64 time, bool wanted)
{
	struct lockcon_entry2 *entry = lockcon_journal_claim(journal, LOCKCON_UP_TO(start), time);

	if (unlikely(!entry))
		return false;
	describe(entry, what, wait, time, wanted);
	lockcon_journal_commit(journal);
	return true;
}

/*
 * Even a wait that is not @wanted tells what its task, which may be a holder, is doing.
 * With @releases, the lock's releases are journalled for as long as the wait lasts.
 */
void lockcon_journal_begin(struct lockcon_journal *journal, struct lockcon_wait *wait, bool wanted,
			   bool releases)
{
	if (releases && !(wait->flags & LOCKCON_IN_HASH) && !lockcon_is_grace(wait->type)) {
		lockcon_waiter_hash_add(wait->lock, wait->type, 1);
		wait->flags |= LOCKCON_IN_HASH;
	}
	write_brief(journal, LOCKCON_ENTRY_BEGIN, wait, wait->start, wanted);
}

/* @key and @counts are NULL unless the wait is wanted. False if there was no room. */
bool lockcon_journal_end(struct lockcon_journal *journal, const struct lockcon_wait *wait, u64 now,
			 const struct lockcon_key2 *key, const struct lockcon_counts *counts)
{
	struct lockcon_entry2 *entry;

	if (!key)
		return write_brief(journal, LOCKCON_ENTRY_END, wait, now, false);

	entry = lockcon_journal_claim(journal, sizeof(*entry), now);
	if (unlikely(!entry))
		return false;
	describe(entry, LOCKCON_ENTRY_END, wait, now, true);
	entry->key = *key;
	if (key->lock)
		entry->key.place = lockcon_place_of(key->lock, current);
	entry->wait_total = counts->wait_total;
	entry->wait_spin = counts->wait_spin;
	lockcon_journal_commit(journal);
	return true;
}

/* For a LOCKCON_MAYBE_FREE wait whose lock proved to be free. */
void lockcon_journal_cancel(struct lockcon_journal *journal, const struct lockcon_wait *wait)
{
	write_brief(journal, LOCKCON_ENTRY_CANCEL, wait, lockcon_now(), false);
}

/* @holder describes the release as if it were a wait. The key has the holder's pid in @pid_ns. */
void lockcon_journal_describe_release(const struct lockcon_journal *journal,
				      struct pid_namespace *pid_ns, struct lockcon_wait *holder,
				      const struct lockcon_frame *from,
				      struct lockcon_entry2 *entry)
{
	if (journal->holder_keys & LOCKCON_KEY_STACK) {
		holder->stack = lockcon_unlock_stack_id(from, journal->max_stack,
							&holder->caller);
	} else if (journal->holder_keys & LOCKCON_KEY_CALLER && !holder->caller) {
		holder->caller = lockcon_caller(from).ip;
		holder->caller = lockcon_tail_caller(holder->caller) ?: holder->caller;
	}

	describe(entry, LOCKCON_ENTRY_RELEASE, holder, lockcon_now(), false);
	lockcon_make_key(&entry->key, journal->holder_keys & ~LOCKCON_KEY_LOCK, pid_ns, holder,
			 current);
}

/* Writes an @entry that lockcon_journal_describe_release() has filled in. */
void lockcon_journal_release(struct lockcon_journal *journal, struct lockcon_entry2 *entry)
{
	lockcon_journal_write(journal, entry, LOCKCON_UP_TO(key));
	if (entry->type == LOCKCON_TYPE_RWLOCK_RT_W) {
		entry->lock += LOCKCON_RT_MUTEX_OFFSET;
		entry->type = LOCKCON_TYPE_RT_MUTEX;
		lockcon_journal_write(journal, entry, LOCKCON_UP_TO(key));
	}
}

void lockcon_journal_sched(struct lockcon_journal *journal, enum lockcon_what what, u64 now,
			   pid_t pid, u64 queue, u16 flags)
{
	struct lockcon_entry2 *entry = lockcon_journal_claim(journal, LOCKCON_UP_TO(queue), now);

	if (unlikely(!entry))
		return;
	entry->time = now;
	entry->pid = pid;
	entry->what = what;
	entry->type = 0;
	entry->flags = flags;
	entry->queue = queue;
	lockcon_journal_commit(journal);
}

/* Without a pin, the wait goes to an unknown holder, as it would for want of room. */
static void pin_wait(const struct lockcon_wait *wait, const struct lockcon_wait *live, void *arg)
{
	struct pin *pin = kmalloc(sizeof(*pin), GFP_KERNEL);
	struct lockcon_journal *journal = arg;
	struct lockcon_entry2 entry;

	if (!pin)
		return;
	pin->live = live;
	pin->wait = *wait;
	list_add(&pin->node, &journal->pins);
	lockcon_waiter_hash_add(wait->lock, wait->type, 1);

	describe(&entry, LOCKCON_ENTRY_BEGIN, wait, max(wait->start, journal->start), true);
	lockcon_journal_write(journal, &entry, LOCKCON_UP_TO(start));
}

static void unpin(struct lockcon_journal *journal, bool all)
{
	struct pin *pin, *next;

	list_for_each_entry_safe(pin, next, &journal->pins, node) {
		if (!all && lockcon_still_waiting(pin->live, pin->wait.start))
			continue;
		lockcon_waiter_hash_add(pin->wait.lock, pin->wait.type, -1);
		list_del(&pin->node);
		kfree(pin);
	}
}

/* Takes in the waits in flight. Its recording must be running, since @start. */
void lockcon_journal_start(struct lockcon_journal *journal, u64 start)
{
	journal->start = start;
	lockcon_tracker_for_each(pin_wait, journal);
}

/* The tracker must still be running. */
void lockcon_journal_stop(struct lockcon_journal *journal)
{
	unpin(journal, true);
}

/* Takes the next entry out of the journal. The caller keeps other readers out. It may sleep. */
void lockcon_journal_next(struct lockcon_journal *journal, struct lockcon_entry2 *entry)
{
	*entry = (struct lockcon_entry2){};
	if (!journal->pass_start)
		journal->pass_start = lockcon_now();

	if (!journal->reopened) {
		if (lockcon_rings_next(&journal->rings, entry, sizeof(*entry)))
			return;
		journal->reopened = true;
		entry->time = lockcon_rings_reopen(&journal->rings, lockcon_now());
		if (entry->time) {
			entry->what = LOCKCON_ENTRY_GAP;
			entry->until = lockcon_now();
			return;
		}
	}

	entry->what = LOCKCON_ENTRY_PASS;
	entry->time = journal->pass_start;
	journal->pass_start = 0;
	journal->reopened = false;
	unpin(journal, false);
}

/* Only the readers of a @brief journal know of its windows; older ones get the whole buffer. */
struct lockcon_journal *lockcon_journal_new(u32 holder_keys, u32 max_stack, bool brief)
{
	struct lockcon_journal *journal = kzalloc(sizeof(*journal), GFP_KERNEL);
	size_t size = min_t(size_t, CPU_BYTES, MAX_BYTES / num_present_cpus());

	if (!journal)
		return NULL;

	INIT_LIST_HEAD(&journal->pins);
	journal->holder_keys = holder_keys;
	journal->max_stack = max_stack;
	if (!lockcon_rings_init(&journal->rings, rounddown_pow_of_two(size), brief))
		return journal;
	lockcon_journal_free(journal);
	return NULL;
}

void lockcon_journal_free(struct lockcon_journal *journal)
{
	if (journal)
		lockcon_rings_free(&journal->rings);
	kfree(journal);
}
