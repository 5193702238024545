// SPDX-License-Identifier: GPL-2.0
/* What a brief journal adds to a release: the holder's history, and the taker if that differs. */
#include "lib/owner/owner.h"
#include "lib/owner/taker.h"
#include "lib/unwind/stack_id.h"
#include "sinks/stalls/history.h"
#include "sinks/stalls/releases.h"

#define HOLDER_FRAMES	8
/*
 * A task's stack is taken this often on average, at most. After a long hold, the task may release
 * several nested locks at once, so a quiet task saves up for a burst.
 */
#define UNWIND_EVERY_NS	NSEC_PER_MSEC
#define UNWIND_BURST_NS	(4 * UNWIND_EVERY_NS)

/* The stack lets the reader look past a wrapper such as rtnl_unlock(). */
static void add_stack(const struct lockcon_recording *rec, struct lockcon_entry2 *entry,
		      const struct lockcon_frame *from)
{
	struct lockcon_history *history = lockcon_history_of(rec->histories, current);
	unsigned long caller;

	if (history && lockcon_elapsed(history->unwound, entry->time) < UNWIND_EVERY_NS)
		return;
	if (history)
		history->unwound = max(history->unwound + UNWIND_EVERY_NS,
				       entry->time - UNWIND_BURST_NS);
	entry->key.stack = lockcon_unlock_stack_id(from, HOLDER_FRAMES, &caller);
}

static void name_percpu_taker(const struct lockcon_recording *rec, struct lockcon_entry2 *entry)
{
	struct lockcon_key2 key = { .type = entry->type };
	struct task_struct *taker = NULL;
	bool known;

	rcu_read_lock();
	known = lockcon_taker_find(entry->lock, rec->pid_ns, &key, &taker);
	rcu_read_unlock();
	if (taker == current)
		return;
	entry->flags |= LOCKCON_ENTRY_PROXY | (known && !taker ? LOCKCON_ENTRY_DEAD : 0);
	entry->key = key;
}

/* The lock is about to be released, so it is alive and still has its owner. */
static void name_owner(struct lockcon_entry2 *entry)
{
	unsigned long owner = lockcon_owner_of(entry->lock, entry->type);

	if (owner <= LOCKCON_READERS || (entry->pid && owner == (unsigned long)current))
		return;
	entry->flags |= LOCKCON_ENTRY_PROXY;
	entry->key = (struct lockcon_key2){ .lock = owner, .type = entry->type };
}

/* Completes the RELEASE @entry, and journals what must come before it. */
void lockcon_brief_release(const struct lockcon_recording *rec, struct lockcon_entry2 *entry,
			   const struct lockcon_frame *from)
{
	if (entry->pid)
		lockcon_history_hand_over(rec, entry->time);
	if (rec->stalls && entry->pid && !entry->key.stack && lockcon_may_sleep(entry->type))
		add_stack(rec, entry, from);

	if (entry->type == LOCKCON_TYPE_PCPU_SEM_W)
		name_percpu_taker(rec, entry);
	else if (entry->lock &&
		 (entry->type == LOCKCON_TYPE_MUTEX || entry->type == LOCKCON_TYPE_RWSEM_W))
		name_owner(entry);
}
