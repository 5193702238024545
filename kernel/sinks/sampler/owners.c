// SPDX-License-Identifier: GPL-2.0
/* Says who held a lock at an instant, for the types of lock that record that. */
#include "core/tracker.h"
#include "lib/owner/owner.h"
#include "lib/owner/taker.h"
#include "lib/store/tasks.h"
#include "sinks/sampler/owners.h"
#include "sinks/stream/stream.h"

/* Fills in @draft for a percpu-rwsem that no writer is waiting on. */
static void name_taker(const struct lockcon_recording *rec, struct lockcon_draft *draft,
		       unsigned long lock)
{
	struct lockcon_sample *sample = &draft->raw.sample;
	struct task_struct *taker;
	bool known;

	if (!lockcon_is_closed(lock)) {
		sample->flags = LOCKCON_SAMPLE_FREE;
		return;
	}
	rcu_read_lock();
	known = lockcon_taker_find(lock, rec->pid_ns, &sample->key, &taker);
	rcu_read_unlock();
	sample->flags = LOCKCON_SAMPLE_TAKER | (known && !taker ? LOCKCON_SAMPLE_EXITED : 0);
}

/* Every task has had an entry since the sampler started, so an owner with none has exited. */
static void name_owner(const struct lockcon_recording *rec, struct lockcon_draft *draft,
		       unsigned long owner)
{
	struct task_struct *task = owner > LOCKCON_READERS ? lockcon_task_at(owner) : NULL;

	if (task)
		lockcon_draft_task(rec, draft, LOCKCON_CONTEXT_TASK, task);
	if (owner <= LOCKCON_READERS)
		draft->raw.sample.flags = owner ? LOCKCON_SAMPLE_READERS : LOCKCON_SAMPLE_FREE;
	else if (task && READ_ONCE(task->exit_state))
		draft->raw.sample.flags = LOCKCON_SAMPLE_TAKER | LOCKCON_SAMPLE_EXITED;
	else if (!task)
		draft->raw.sample.flags = LOCKCON_SAMPLE_EXITED;
}

/*
 * For the lock that @waiter is waiting for, if any. @waiter is not followed. The lock is read
 * without faults, and counts only if the wait, which keeps it alive, is still going on afterwards.
 */
void lockcon_sample_owner(const struct task_struct *waiter, u64 instant,
			  struct lockcon_seen_locks *seen)
{
	const struct lockcon_recording *rec;
	const struct lockcon_wait *live;
	unsigned long *known, owner;
	struct lockcon_wait wait;
	bool per_cpu;

	live = lockcon_tracker_copy_sleep(waiter, &wait);
	if (!live || wait.start > instant || lockcon_is_grace(wait.type) ||
	    wait.type == LOCKCON_TYPE_SEMAPHORE)
		return;
	known = &seen->locks[hash_long(wait.lock, LOCKCON_SEEN_LOCK_BITS)];
	if (*known == wait.lock)
		return;
	*known = wait.lock;
	seen->nr++;

	per_cpu = wait.type == LOCKCON_TYPE_PCPU_SEM_R || wait.type == LOCKCON_TYPE_PCPU_SEM_W;
	owner = per_cpu ? lockcon_pending_writer_of(wait.lock) :
			  lockcon_owner_of(wait.lock, wait.type);
	lockcon_for_each_stream(rec) {
		struct lockcon_draft *draft;

		if (READ_ONCE(rec->stream->latest) != instant)
			continue;
		draft = lockcon_draft(rec, LOCKCON_SAMPLE_OWNER, instant, instant);
		if (per_cpu && !owner)
			name_taker(rec, draft, wait.lock);
		else
			name_owner(rec, draft, owner);
		draft->raw.sample.key.lock = wait.lock;
		draft->raw.sample.key.type = wait.type;
		if (lockcon_still_waiting(live, wait.start))
			lockcon_draft_send(rec, draft);
	}
}
