// SPDX-License-Identifier: GPL-2.0
/*
 * Pairs the begin and end of each wait.
 *
 * An end names only an address, waits nest, and a semaphore has the address of
 * the spinlock inside it. So open waits are kept in nests, and an end closes
 * the innermost wait on its address. A wait that only spins cannot leave its
 * CPU, and goes in the CPU's nest for its context. One that may sleep goes in
 * its task's slot, and follows the task. Innermost last:
 *
 *	task's slot --> CPU: task --> CPU: softirq --> CPU: hardirq --> CPU: NMI
 *
 * No nanosecond is counted twice: a wait's time is taken off the clocks of its own
 * nest and of those to the left.
 *
 * A wait for a part of the enclosing wait's lock, such as a mutex's wait_lock,
 * is folded: it is paired like any other, but its time stays with the outer.
 *
 * A function hook sees a wait begin before its tracepoint does, and end after.
 * The tracepoint's begin then only says whether the waiter spins, and its end
 * is passed over.
 */
#include <linux/mutex.h>
#include <linux/percpu-rwsem.h>
#include <linux/rcupdate.h>
#include <linux/rtmutex.h>
#include <linux/rwbase_rt.h>
#include <linux/semaphore.h>
#include <linux/srcu.h>
#include <linux/string.h>

#include "core/guard.h"
#include "core/halt.h"
#include "core/tracker.h"

DEFINE_PER_CPU(bool [LOCKCON_NR_CONTEXTS], lockcon_guards);
DEFINE_PER_CPU(struct lockcon_nest [LOCKCON_NR_CONTEXTS], lockcon_nests);

unsigned int lockcon_tracker_generation __read_mostly;
u64 lockcon_calls_doubted_at;

/* A wait for an RCU grace period has a function's address, where there is no structure. */
struct lockcon_none {};

/* How many bytes of each type of lock may hold another lock. A spinlock holds none. */
#define SIZE(unused, type, name, kind, structure, source, traits) \
	(traits) & LOCKCON_TRAIT_GRACE || LOCKCON_TYPE_##type == LOCKCON_TYPE_SPINLOCK ? \
		0 : sizeof(struct structure),
static const u16 lock_size[] = { __LOCKCON_TYPE_TABLE(SIZE, 0) };

static __always_inline bool is_corrupt(const struct lockcon_nest *nest)
{
	return lockcon_broken(nest->depth <= LOCKCON_MAX_NESTING);
}

static struct lockcon_wait *innermost(struct lockcon_nest *nest)
{
	return nest && nest->depth ? &nest->waits[nest->depth - 1] : NULL;
}

/* A mutex begins again each time it turns to spinning or sleeping, and a hooked wait does too. */
void lockcon_tracker_begin_again(struct lockcon_nest *nest, struct lockcon_wait *wait,
				 unsigned int flags)
{
	u64 clock, now;

	if (!((wait->flags ^ flags) & LOCKCON_SPINNING))
		return;
	clock = lockcon_nest_clock(nest, &now);
	wait->spin += flags & LOCKCON_SPINNING ? -clock : clock;
	wait->flags ^= LOCKCON_SPINNING;
}

static bool is_part_of(const struct lockcon_wait *outer, enum lockcon_context context,
		       unsigned long lock)
{
	return outer && outer->context == context && lock - outer->lock < lock_size[outer->type];
}

static bool awaits_grace(const struct lockcon_nest *nest)
{
	unsigned int i;

	for (i = 0; i < nest->depth; i++)
		if (lockcon_is_grace(nest->waits[i].type))
			return true;
	return false;
}

/* lockcon_tracker_begin(), when a wait is open already. One that may sleep has its @slot. */
struct lockcon_wait *lockcon_tracker_begin_nested(enum lockcon_context context, unsigned long lock,
						  enum lockcon_type type, unsigned int flags,
						  struct lockcon_slot *slot)
{
	struct lockcon_nest *outer = slot ? &slot->nest : NULL;
	struct lockcon_nest *nest = lockcon_may_sleep(type) ? outer : lockcon_cpu_nest(context);
	struct lockcon_wait *wait;

	if (is_corrupt(nest) || (outer && is_corrupt(outer)))
		return NULL;
	/* One flavour of RCU may be built on another. */
	if (lockcon_is_grace(type) && awaits_grace(nest))
		return NULL;

	wait = innermost(nest);
	if (wait && wait->lock == lock && wait->type == type) {
		lockcon_tracker_begin_again(nest, wait, flags);
		return NULL;
	}
	if (is_part_of(wait ?: innermost(outer), context, lock)) {
		if (flags & LOCKCON_HOOKED)
			return NULL;
		flags |= LOCKCON_FOLDED;
	}
	if (unlikely(nest->depth == LOCKCON_MAX_NESTING)) {
		lockcon_lose(LOCKCON_LOSS_TOO_DEEP);
		return NULL;
	}

	wait = lockcon_nest_push(nest, nest->depth, context, lock, type, flags);
	return flags & LOCKCON_FOLDED ? NULL : wait;
}

static void drop_to(struct lockcon_nest *nest, unsigned int depth)
{
	while (unlikely(nest->depth > depth)) {
		lockcon_lose(LOCKCON_LOSS_NO_END);
		if (innermost(nest)->queued)
			lockcon_wait_dropped(innermost(nest));
		lockcon_nest_pop(nest, nest->depth - 1);
	}
}

/* The innermost wait on @lock. Any inside it must have ended unseen. */
static struct lockcon_wait *unwind_to(struct lockcon_nest *nest, unsigned long lock)
{
	unsigned int depth = nest->depth;

	if (is_corrupt(nest))
		return NULL;
	while (depth && nest->waits[depth - 1].lock != lock)
		depth--;
	if (!depth)
		return NULL;

	drop_to(nest, depth);
	return innermost(nest);
}

/* lockcon_tracker_end(), for any wait. */
u64 lockcon_tracker_end_nested(enum lockcon_context context, unsigned long lock, unsigned int flags,
			       struct lockcon_wait *ended)
{
	struct lockcon_nest *nest = lockcon_cpu_nest(context);
	struct lockcon_wait *wait = unwind_to(nest, lock);
	struct lockcon_slot *slot = lockcon_slot_of(current);
	bool in_slot = !wait && slot && lockcon_uses_slot(context);
	u64 now = 0;

	if (in_slot) {
		nest = &slot->nest;
		wait = unwind_to(nest, lock);
	}
	if (unlikely(!wait)) {
		lockcon_lose(LOCKCON_LOSS_NO_BEGIN);
		return 0;
	}
	/* Only the tracepoint knows of a failure, even if it is a hook that closes the wait. */
	wait->flags |= flags & LOCKCON_FAILED;
	if (wait->flags & ~flags & LOCKCON_HOOKED)
		return 0;

	if (wait->flags & LOCKCON_FOLDED) {
		/* Its time stays with the outer wait. */
	} else if (wait->flags & LOCKCON_MAYBE_FREE && wait->sleeps == (u32)current->nvcsw) {
		*ended = *wait;
	} else {
		now = lockcon_nest_measure(nest, wait, ended);
		local64_add(ended->time, &nest->spent);
		if (!in_slot)
			lockcon_spend(slot, context, ended->time);
	}

	lockcon_nest_pop(nest, nest->depth - 1);
	if (in_slot && !nest->depth)
		lockcon_slot_release(lockcon_slot_home(current), slot);
	else if (in_slot && now)
		/* Sleeps inside this wait must not make an outer LOCKCON_MAYBE_FREE one count. */
		innermost(nest)->sleeps += (u32)current->nvcsw - ended->sleeps;
	return now;
}

/* Drops waits from @nest, which is @slot's if there is one, until @depth are left. */
static void drop(struct lockcon_nest *nest, struct lockcon_slot *slot, unsigned int depth)
{
	drop_to(nest, depth);
	if (slot && !nest->depth)
		lockcon_slot_release(lockcon_slot_home(current), slot);
}

/*
 * Drops the waits of calls that have returned unseen, from the nest that a new call would
 * go in. That call is of @hook, with the stack pointer @sp.
 */
void lockcon_tracker_drop_returned(enum lockcon_context context, enum lockcon_type type, u8 hook,
				   u32 sp)
{
	struct lockcon_slot *slot = lockcon_may_sleep(type) ? lockcon_slot_of(current) : NULL;
	struct lockcon_nest *nest = slot ? &slot->nest : lockcon_cpu_nest(context);
	unsigned int depth;

	if ((lockcon_may_sleep(type) && (!slot || !lockcon_uses_slot(context))) || is_corrupt(nest))
		return;
	for (depth = 0; depth < nest->depth; depth++) {
		const struct lockcon_wait *wait = &nest->waits[depth];

		if (!(wait->flags & LOCKCON_CALLED))
			continue;
		/* No hooked function calls itself, and the stack grows downwards. */
		if (lockcon_is_doubted(wait) || wait->hook == hook || wait->pid != current->pid ||
		    (s32)(sp - wait->sp) > 0)
			break;
	}
	drop(nest, slot, depth);
}

static const struct lockcon_wait *find_call_in(const struct lockcon_nest *nest, u32 hooks)
{
	unsigned int depth = min_t(unsigned int, nest->depth, LOCKCON_MAX_NESTING);

	while (depth--) {
		const struct lockcon_wait *wait = &nest->waits[depth];

		if (wait->flags & LOCKCON_CALLED && hooks >> wait->hook % 32 & 1)
			return wait;
	}
	return NULL;
}

/* The innermost wait, on this CPU or of this task, that one of @hooks has opened; or NULL. */
const struct lockcon_wait *lockcon_tracker_find_call(u32 hooks)
{
	const struct lockcon_slot *slot = lockcon_slot_of(current);
	const struct lockcon_wait *wait = NULL;
	unsigned int context = LOCKCON_NR_CONTEXTS;

	while (!wait && context--)
		wait = find_call_in(lockcon_cpu_nest(context), hooks);
	return wait || !slot ? wait : find_call_in(&slot->nest, hooks);
}

/* False if @wait is not in use, or ended while it was being copied. */
static bool copy_wait(struct lockcon_wait *copy, const struct lockcon_wait *wait)
{
	/* Pairs with lockcon_nest_push(). */
	u64 start = smp_load_acquire(&wait->start);

	if (!start)
		return false;
	/* A torn copy is caught below. */
	*copy = data_race(*wait);
	return lockcon_still_waiting(wait, start);
}

static void visit_nest(const struct lockcon_nest *nest, lockcon_waiting_fn *fn, void *arg)
{
	struct lockcon_wait wait;
	unsigned int i;

	for (i = 0; i < LOCKCON_MAX_NESTING && copy_wait(&wait, &nest->waits[i]); i++)
		if (!(wait.flags & LOCKCON_FOLDED) && !lockcon_is_doubted(&wait))
			fn(&wait, &nest->waits[i], arg);
}

/* Copies the wait that a sleep of @task belongs to, and returns the original; NULL if none. */
const struct lockcon_wait *lockcon_tracker_copy_sleep(const struct task_struct *task,
						      struct lockcon_wait *copy)
{
	const struct lockcon_slot *slot = lockcon_slot_of(task);
	unsigned int i = LOCKCON_MAX_NESTING;

	while (slot && i--)
		if (copy_wait(copy, &slot->nest.waits[i]) && !(copy->flags & LOCKCON_FOLDED) &&
		    !lockcon_is_doubted(copy))
			return READ_ONCE(slot->owner) == task ? &slot->nest.waits[i] : NULL;
	return NULL;
}

/* Nearly all the slots are free. */
static bool are_four_free(const struct lockcon_slot *slots)
{
	return !((uintptr_t)READ_ONCE(slots[0].owner) | (uintptr_t)READ_ONCE(slots[1].owner) |
		 (uintptr_t)READ_ONCE(slots[2].owner) | (uintptr_t)READ_ONCE(slots[3].owner));
}

/* Calls @fn, which may sleep, with a copy of each wait in flight, and the tracker's original. */
void lockcon_tracker_for_each(lockcon_waiting_fn *fn, void *arg)
{
	const struct lockcon_slot *slot = lockcon_slots, *end = slot + LOCKCON_NR_SLOTS;
	unsigned int cpu, i;

	for (; slot < end; slot += 4) {
		if (likely(are_four_free(slot)))
			continue;
		for (i = 0; i < 4; i++)
			if (READ_ONCE(slot[i].owner))
				visit_nest(&slot[i].nest, fn, arg);
	}
	for_each_possible_cpu(cpu)
		for (i = 0; i < LOCKCON_NR_CONTEXTS; i++)
			visit_nest(per_cpu_ptr(&lockcon_nests[i], cpu), fn, arg);
}

/* The contention source starts and stops the tracker, since every other source needs that one. */
void lockcon_tracker_start(void)
{
	static unsigned int starts;

	WRITE_ONCE(lockcon_tracker_generation, ++starts ?: ++starts);
}

/* Forgets every wait in flight. Any probe that can still run must check the generation. */
void lockcon_tracker_stop(void)
{
	unsigned int cpu;

	WRITE_ONCE(lockcon_tracker_generation, 0);
	synchronize_rcu();
	lockcon_waiter_hash_clear();
	lockcon_slots_clear();
	for_each_possible_cpu(cpu)
		memset(per_cpu_ptr(&lockcon_nests, cpu), 0, sizeof(lockcon_nests));
}
