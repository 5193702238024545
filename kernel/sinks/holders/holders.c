// SPDX-License-Identifier: GPL-2.0
/*
 * Charges each wait to the holders of its lock, exactly.
 *
 * The time up to a release goes to whoever makes that release, so concurrent readers are charged in
 * the order in which they leave. The time from the last release until the waiter has the lock is
 * that holder's handover.
 */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/guard.h"
#include "core/tracker.h"
#include "lib/naming/place.h"
#include "lib/objects/objects.h"
#include "lib/owner/owner.h"
#include "lib/owner/taker.h"
#include "lib/store/key.h"
#include "lib/store/tasks.h"
#include "lib/unwind/caller.h"
#include "lib/unwind/stack_id.h"
#include "lib/unwind/tail_call.h"
#include "lib/user/user_stacks.h"
#include "sinks/holders/holders.h"
#include "sinks/recording/details.h"
#include "sinks/sampler/instants.h"
#include "sinks/stream/stream.h"

#define KIND(type, name, kind) LOCKCON_KIND_##kind,
static const u8 kinds[] = { LOCKCON_TYPES(KIND) };

/* Keeps a wait that began before the recording did in the waiter hash, until that wait ends. */
struct pin {
	struct list_head node;
	const struct lockcon_wait *live;
	struct lockcon_wait wait;
};

/* The lock as its rows have it. @live is as for lockcon_describe_wait(). */
static struct lockcon_key2 key_of_lock(const struct lockcon_recording *rec,
				       const struct lockcon_wait *wait,
				       const struct lockcon_wait *live, struct task_struct *task)
{
	struct lockcon_key2 key = { .lock = wait->lock, .type = wait->type };

	if (rec->keys & LOCKCON_KEY_LOCK)
		key.place = live ? lockcon_place_of_other(wait, live, task) :
				   lockcon_place_of(wait->lock, task);
	if (rec->keys & LOCKCON_KEY_OBJECT)
		key.object = lockcon_object_of_lock(rec->objects, wait->lock, task,
						    live ? LOCKCON_WHILE_WAITING(wait, live) :
							   NULL);
	return key;
}

static struct lockcon_queue *join(const struct lockcon_recording *rec,
				  const struct lockcon_wait *wait, const struct lockcon_wait *live,
				  struct task_struct *task)
{
	struct lockcon_queues *queues = &rec->holders->queues;
	u64 start = max(wait->start, rec->start);
	struct lockcon_queue *queue = lockcon_queue_join(queues, wait->lock, wait->type, start);
	struct lockcon_key2 key;

	if (queue)
		return queue;
	key = key_of_lock(rec, wait, live, task);
	/* Finding a place or an object takes long enough for another waiter to have come. */
	if (rec->keys & LOCKCON_KEY_LOCK)
		queue = lockcon_queue_join(queues, wait->lock, wait->type, start);
	return queue ?: lockcon_queue_form(queues, &key, start);
}

/* The current context has begun @wait. */
void lockcon_holders_begin(const struct lockcon_recording *rec, struct lockcon_wait *wait)
{
	if (lockcon_is_grace(wait->type) || wait->start < rec->start ||
	    !lockcon_wants(rec, wait, current))
		return;
	if (!(wait->flags & LOCKCON_IN_HASH))
		lockcon_waiter_hash_add(wait->lock, wait->type, 1);
	wait->flags |= LOCKCON_IN_HASH;
	if (join(rec, wait, NULL, current))
		wait->queued |= BIT(rec->index);
}

/* @key has the charge, and the holder if there is one. The lock's fields are set here. */
static void add_row(const struct lockcon_recording *rec, struct lockcon_key2 *key,
		    unsigned long lock, const struct lockcon_queue *queue,
		    const struct lockcon_counts *counts)
{
	if (rec->keys & LOCKCON_KEY_LOCK) {
		key->lock = lock;
		key->place = READ_ONCE(queue->place);
		key->object = READ_ONCE(queue->object);
	}
	key->type = READ_ONCE(queue->type);
	lockcon_counts_add(lockcon_table_get_other(rec->holders->table, key,
						   lockcon_current_context()), counts);
}

static void set_charge(struct lockcon_key2 *key, enum lockcon_charge charge)
{
	key->length = LOCKCON_HOLDER_TYPE(key->length) | charge << LOCKCON_CHARGE_SHIFT;
}

/* The queue that @wait is in, or NULL. A wait older than @rec is only counted, in nr_old. */
static struct lockcon_queue *queue_of(const struct lockcon_recording *rec,
				      const struct lockcon_wait *wait)
{
	bool old = wait->start < rec->start;
	struct lockcon_queue *queue;

	if (!old && !(wait->queued & BIT(rec->index)))
		return NULL;
	lockcon_for_each_queue(queue, &rec->holders->queues, wait->lock)
		if (READ_ONCE(queue->type) == wait->type &&
		    (!old || (lockcon_wants(rec, wait, current) &&
			      atomic_dec_if_positive(&queue->nr_old) >= 0)))
			return queue;
	return NULL;
}

static void sample_release(const struct lockcon_recording *rec, const struct lockcon_key2 *holder,
			   unsigned long lock, u64 held_from, u64 now)
{
	struct lockcon_draft *draft = lockcon_draft(rec, LOCKCON_SAMPLE_RELEASE, held_from, now);
	enum lockcon_charge charge = LOCKCON_CHARGE_OF(holder->length);
	struct lockcon_sample *sample = &draft->raw.sample;

	sample->key = *holder;
	sample->key.lock = lock;
	sample->key.type = LOCKCON_HOLDER_TYPE(holder->length);
	sample->key.length = 0;
	sample->flags = charge == LOCKCON_CHARGE_HELD ? 0 : LOCKCON_SAMPLE_TAKER;
	lockcon_draft_send(rec, draft);
}

static void forget_task(const struct lockcon_recording *rec, struct lockcon_key2 *key)
{
	if (rec->holder_keys & LOCKCON_KEY_TASK)
		return;
	key->pid = 0;
	key->task_start = 0;
	memset(key->comm, 0, sizeof(key->comm));
}

/*
 * The current context has ended @wait, which has got a sample if @sampled. Charges what is left of
 * it. @now is 0 if it has proven to be no wait.
 */
void lockcon_holders_end(const struct lockcon_recording *rec, const struct lockcon_wait *wait,
			 u64 now, bool sampled)
{
	struct lockcon_queue *queue = queue_of(rec, wait), none;
	u64 start = max(wait->start, rec->start), released = queue ? READ_ONCE(queue->released) : 0;
	u64 from = max(start, released), held_from, length = min(wait->time, now - start);
	struct lockcon_counts counts = LOCKCON_NO_COUNTS;
	struct lockcon_key2 key;

	if (!now ||
	    (!queue && (lockcon_is_grace(wait->type) || !lockcon_wants(rec, wait, current))))
		goto leave;
	/* The waits inside this one are no part of its length. */
	counts.wait_total = lockcon_elapsed(from - start, length);
	counts.failed = !!(wait->flags & LOCKCON_FAILED);
	counts.last = now;

	if (released && !counts.failed && lockcon_queue_get_last(queue, &key, &held_from)) {
		u64 latest = READ_ONCE(rec->stream->latest);

		/* A hold that has spanned the latest instant has its sample already. */
		if (sampled && (latest < held_from || latest > released))
			sample_release(rec, &key, wait->lock, held_from, released);
		forget_task(rec, &key);
		if (LOCKCON_CHARGE_OF(key.length) == LOCKCON_CHARGE_HELD)
			set_charge(&key, LOCKCON_CHARGE_HANDOVER);
		counts.contended = released < start;
		counts.wait_max = min(length, lockcon_elapsed(held_from, now));
	} else {
		key = (struct lockcon_key2){};
		set_charge(&key, !queue ? LOCKCON_CHARGE_LOST :
				 counts.failed ? LOCKCON_CHARGE_GAVE_UP : LOCKCON_CHARGE_UNSEEN);
		counts.contended = 1;
		counts.wait_min = counts.wait_total;
		counts.wait_max = counts.wait_total;
	}
	if (!queue) {
		const struct lockcon_key2 lock = key_of_lock(rec, wait, NULL, current);

		none.type = lock.type;
		none.place = lock.place;
		none.object = lock.object;
	}
	add_row(rec, &key, wait->lock, queue ?: &none, &counts);
leave:
	if (queue)
		lockcon_queue_leave(queue, from);
}

/* Whether another task than the current one has taken @lock. If so, *@taker is that or NULL. */
static bool has_other_taker(const struct lockcon_recording *rec, unsigned long lock,
			    enum lockcon_type type, struct lockcon_key2 *key,
			    struct task_struct **taker)
{
	unsigned long owner;

	if (type == LOCKCON_TYPE_PCPU_SEM_W) {
		*key = (struct lockcon_key2){};
		*taker = NULL;
		rcu_read_lock();
		lockcon_taker_find(lock, rec->pid_ns, key, taker);
		rcu_read_unlock();
		return *taker != current;
	}
	if (type != LOCKCON_TYPE_MUTEX && type != LOCKCON_TYPE_RWSEM_W)
		return false;
	/* The lock is about to be released, so it is alive and still has its owner. */
	owner = lockcon_owner_of(lock, type);
	if (owner <= LOCKCON_READERS || owner == (unsigned long)current)
		return false;
	*key = (struct lockcon_key2){};
	*taker = lockcon_task_at(owner);
	if (*taker)
		lockcon_make_task_key(key, rec->pid_ns, *taker);
	return true;
}

/* Makes @key name the holder that is releasing @lock. The task is always named, for the samples. */
static noinline void name_holder(const struct lockcon_recording *rec, enum lockcon_context context,
				 unsigned long lock, enum lockcon_type type, u64 since,
				 const struct lockcon_frame *from, struct lockcon_key2 *key)
{
	struct lockcon_wait holder = { .type = type, .context = context };
	u32 keys = rec->holder_keys;
	struct task_struct *taker;

	if (has_other_taker(rec, lock, type, key, &taker)) {
		key->caller = keys & LOCKCON_KEY_CALLER ? key->caller : 0;
		key->cgroup = keys & LOCKCON_KEY_CGROUP ? key->cgroup : 0;
		if (taker)
			lockcon_detail_task(rec, keys & LOCKCON_KEY_PROCESS, key, taker);
		key->length = type;
		set_charge(key, *key->comm ? LOCKCON_CHARGE_TAKEN : LOCKCON_CHARGE_NO_TAKER);
		return;
	}

	if (keys & LOCKCON_KEY_STACK) {
		holder.stack = lockcon_unlock_stack_id(from, rec->deep_stack, &holder.caller);
	} else if (keys & LOCKCON_KEY_CALLER) {
		holder.caller = lockcon_caller(from).ip;
		holder.caller = lockcon_tail_caller(holder.caller) ?: holder.caller;
	}
	lockcon_make_key(key, (keys & ~LOCKCON_KEY_LOCK) | LOCKCON_KEY_TASK, rec->pid_ns, &holder,
			 current);
	if (keys & LOCKCON_DETAIL_KEYS)
		lockcon_detail_task(rec, keys, key, current);
	if (keys & LOCKCON_KEY_USER_STACK && context == LOCKCON_CONTEXT_TASK) {
		u64 now = lockcon_now();

		key->user_stack = lockcon_user_stack_take(rec->user_stacks, LOCKCON_HOLDER,
							  lockcon_elapsed(since, now), now);
	}
	key->length = type;
}

/* A percpu-rwsem's readers keep nobody out unless a writer is waiting for them. */
static bool has_writer(struct lockcon_queues *queues, unsigned long lock)
{
	struct lockcon_queue *queue;

	lockcon_for_each_queue(queue, queues, lock)
		if (READ_ONCE(queue->type) == LOCKCON_TYPE_PCPU_SEM_W)
			return true;
	return lockcon_pending_writer_of(lock);
}

static void release(const struct lockcon_recording *rec, enum lockcon_context context,
		    unsigned long lock, unsigned long awaited, enum lockcon_type type,
		    const struct lockcon_frame *from)
{
	enum lockcon_kind kind = awaited == lock ? kinds[type] : LOCKCON_KIND_RT_MUTEX;
	struct lockcon_key2 holder, key;
	struct lockcon_queue *queue;
	u64 now = 0, since;

	lockcon_for_each_queue(queue, &rec->holders->queues, awaited) {
		struct lockcon_counts counts = {};

		/* A semaphore has the address of the spinlock inside it. */
		if (kinds[READ_ONCE(queue->type)] != kind)
			continue;
		since = READ_ONCE(queue->released) ?: READ_ONCE(queue->formed);
		if (!now) {
			name_holder(rec, context, lock, type, since, from, &holder);
			now = lockcon_now();
			lockcon_instants_catch_up(now);
		}
		counts.contended = lockcon_queue_charge(queue, now, &counts.wait_total);
		if (!counts.contended)
			continue;
		lockcon_queue_set_last(queue, &holder, since);
		WRITE_ONCE(queue->released, now);
		if (lockcon_spans_instant(rec->stream, since))
			sample_release(rec, &holder, awaited, since, now);

		counts.wait_min = div_u64(counts.wait_total, counts.contended);
		counts.wait_max = clamp(lockcon_elapsed(since, now), counts.wait_min,
					counts.wait_total);
		counts.last = now;
		key = holder;
		forget_task(rec, &key);
		add_row(rec, &key, awaited, queue, &counts);
	}
}

/* The current context is about to release @lock, which may have waiters. */
void lockcon_holders_release(enum lockcon_context context, unsigned long lock,
			     enum lockcon_type type, const struct lockcon_frame *from)
{
	const struct lockcon_recording *rec;

	lockcon_for_each_running(rec) {
		if (!rec->holders ||
		    (type == LOCKCON_TYPE_PCPU_SEM_R && !has_writer(&rec->holders->queues, lock)))
			continue;
		release(rec, context, lock, lock, type, from);
		if (IS_ENABLED(CONFIG_PREEMPT_RT) && type == LOCKCON_TYPE_RWLOCK_RT_W)
			release(rec, context, lock, lock + LOCKCON_RT_MUTEX_OFFSET, type, from);
	}
}

/* Without a pin, the wait goes to an unknown holder, as it would for want of a queue. */
static void pin_wait(const struct lockcon_wait *wait, const struct lockcon_wait *live, void *arg)
{
	const struct lockcon_recording *rec = arg;
	struct lockcon_queue *queue = NULL;
	struct task_struct *task;
	struct pin *pin;

	if (wait->start >= rec->start || lockcon_is_grace(wait->type))
		return;
	pin = kmalloc(sizeof(*pin), GFP_KERNEL);
	if (!pin)
		return;
	*pin = (struct pin){ .live = live, .wait = *wait };
	list_add(&pin->node, &rec->holders->pins);
	lockcon_waiter_hash_add(wait->lock, wait->type, 1);

	rcu_read_lock();
	preempt_disable();
	task = lockcon_waiter_of(wait);
	if (task && lockcon_wants(rec, wait, task))
		queue = join(rec, wait, live, task);
	/* The increment is a full barrier, so a wait that this finds in flight will see it. */
	if (queue && atomic_inc_return(&queue->nr_old) &&
	    !lockcon_still_waiting(live, wait->start) &&
	    atomic_dec_if_positive(&queue->nr_old) >= 0)
		lockcon_queue_leave(queue, max(rec->start, READ_ONCE(queue->released)));
	preempt_enable();
	rcu_read_unlock();
}

/* Takes in the waits in flight. @rec has just started. It may sleep. */
void lockcon_holders_start(struct lockcon_recording *rec)
{
	lockcon_tracker_for_each(pin_wait, rec);
}

/* Lets go of the older waits that have ended, or of @all. The tracker must still be running. */
void lockcon_holders_unpin(struct lockcon_holders *holders, bool all)
{
	struct pin *pin, *next;

	list_for_each_entry_safe(pin, next, &holders->pins, node) {
		if (!all && lockcon_still_waiting(pin->live, pin->wait.start))
			continue;
		lockcon_waiter_hash_add(pin->wait.lock, pin->wait.type, -1);
		list_del(&pin->node);
		kfree(pin);
	}
}

/* Call lockcon_holders_free() even if this fails. */
int lockcon_holders_init(struct lockcon_recording *rec, u32 rows)
{
	rec->holders = vzalloc(sizeof(*rec->holders));
	if (!rec->holders)
		return -ENOMEM;
	INIT_LIST_HEAD(&rec->holders->pins);
	rec->holders->table = lockcon_table_new(rows, NULL);
	return rec->holders->table ? 0 : -ENOMEM;
}

void lockcon_holders_free(struct lockcon_holders *holders)
{
	if (holders)
		lockcon_table_free(holders->table);
	vfree(holders);
}
