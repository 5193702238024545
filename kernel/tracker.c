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
 * Each nest has one writer, which the recursion guard keeps from interrupting
 * itself. Other CPUs only take copies, in lockcon_tracker_for_each().
 *
 * No nanosecond is counted twice. A wait is timed on its nest's own clock: real
 * time, less the time of the waits that have ended in or to the right of that
 * nest. While a wait is open, its time and spin hold minus the readings at which
 * they began, so that adding a later reading completes them.
 *
 * A wait for a part of the enclosing wait's lock, such as a mutex's wait_lock,
 * is folded: it is paired like any other, but its time stays with the outer.
 *
 * A function hook sees a wait begin before its tracepoint does, and end after.
 * The tracepoint's begin then only says whether the waiter spins, and its end
 * is passed over.
 */
#include <linux/minmax.h>
#include <linux/mutex.h>
#include <linux/percpu-rwsem.h>
#include <linux/rcupdate.h>
#include <linux/rtmutex.h>
#include <linux/rwbase_rt.h>
#include <linux/semaphore.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "halt.h"
#include "loss.h"
#include "marks.h"
#include "slot.h"
#include "tracker.h"

struct cpu_waits {
	u64 spent[LOCKCON_NR_CONTEXTS];
	struct lockcon_nest nests[LOCKCON_NR_CONTEXTS];
};

static DEFINE_PER_CPU(struct cpu_waits, cpu_waits);

unsigned int lockcon_tracker_epoch __read_mostly;
atomic_t lockcon_marks[1 << LOCKCON_MARK_BITS];

static const u16 lock_size[LOCKCON_NR_TYPES] = {
	[LOCKCON_TYPE_RWLOCK_R]		= sizeof(arch_rwlock_t),
	[LOCKCON_TYPE_RWLOCK_W]		= sizeof(arch_rwlock_t),
	[LOCKCON_TYPE_MUTEX]		= sizeof(struct mutex),
	[LOCKCON_TYPE_RWSEM_R]		= sizeof(struct rw_semaphore),
	[LOCKCON_TYPE_RWSEM_W]		= sizeof(struct rw_semaphore),
	[LOCKCON_TYPE_SEMAPHORE]	= sizeof(struct semaphore),
	[LOCKCON_TYPE_PCPU_SEM_R]	= sizeof(struct percpu_rw_semaphore),
	[LOCKCON_TYPE_PCPU_SEM_W]	= sizeof(struct percpu_rw_semaphore),
	[LOCKCON_TYPE_RT_MUTEX]		= sizeof(struct rt_mutex_base),
	[LOCKCON_TYPE_RWLOCK_RT_R]	= sizeof(struct rwbase_rt),
	[LOCKCON_TYPE_RWLOCK_RT_W]	= sizeof(struct rwbase_rt),
};

/* Softirqs can sleep on PREEMPT_RT, where they never interrupt their task. */
static bool uses_slot(enum lockcon_context context)
{
	return context == LOCKCON_CONTEXT_TASK ||
	       (IS_ENABLED(CONFIG_PREEMPT_RT) && context == LOCKCON_CONTEXT_SOFTIRQ);
}

static __always_inline u64 spent(struct lockcon_slot *slot, enum lockcon_context context)
{
	u64 sum = 0;

	if (slot)
		return local64_read(&slot->spent);
	for (; context < LOCKCON_NR_CONTEXTS; context++)
		sum += this_cpu_read(cpu_waits.spent[context]);
	return sum;
}

/* Reads real time into @now, and returns the clock of @slot or of this CPU's nest. */
static u64 own_clock(struct lockcon_slot *slot, enum lockcon_context context, u64 *now)
{
	u64 before = spent(slot, context), after;

	*now = lockcon_now();
	after = spent(slot, context);
	/* An interrupt has waited, and it may have come after the reading. */
	if (unlikely(after != before))
		*now = lockcon_now();
	return *now - after;
}

static __always_inline bool is_corrupt(const struct lockcon_nest *nest)
{
	return lockcon_broken(nest->depth <= LOCKCON_MAX_NESTING);
}

static struct lockcon_wait *innermost(struct lockcon_nest *nest)
{
	return nest->depth && !is_corrupt(nest) ? &nest->waits[nest->depth - 1] : NULL;
}

static void pop(struct lockcon_nest *nest)
{
	struct lockcon_wait *wait = &nest->waits[--nest->depth];

	if (unlikely(wait->marked))
		lockcon_mark(wait->lock, wait->type, -1);
	WRITE_ONCE(wait->start, 0);
	/* Retire the frame before it is filled again; pairs with lockcon_still_waiting(). */
	smp_wmb();
}

static void set_spinning(struct lockcon_wait *wait, bool spinning, u64 clock)
{
	if (wait->spinning != spinning)
		wait->spin += spinning ? -clock : clock;
	wait->spinning = spinning;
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

/**
 * lockcon_tracker_begin - note that the current context is waiting
 * @context: that context
 * @lock: for what
 * @type: the lock's type
 * @how: LOCKCON_SPINNING if it spins from now on, LOCKCON_HOOKED, LOCKCON_UNSURE
 *
 * Return: the wait if it is a new one that may be counted, else NULL. A hook
 * that gets NULL has opened nothing, and must not report an end.
 */
struct lockcon_wait *lockcon_tracker_begin(enum lockcon_context context, unsigned long lock,
					   enum lockcon_type type, unsigned int how)
{
	struct lockcon_slot *slot = uses_slot(context) ? lockcon_slot_find(current) : NULL;
	struct lockcon_wait *outer = slot ? innermost(&slot->nest) : NULL;
	bool spinning = how & LOCKCON_SPINNING, folded;
	struct lockcon_nest *nest;
	struct lockcon_wait *wait;
	u64 clock, now;

	if (lockcon_may_sleep(type)) {
		if (!slot && uses_slot(context))
			slot = lockcon_slot_claim();
		if (unlikely(!slot)) {
			lockcon_lose(LOCKCON_LOSS_NO_SLOT);
			return NULL;
		}
		nest = &slot->nest;
		if (is_corrupt(nest))
			return NULL;
		/* One flavour of RCU may be built on another. */
		if (lockcon_is_grace(type) && awaits_grace(nest))
			return NULL;
	} else {
		slot = NULL;
		nest = this_cpu_ptr(&cpu_waits.nests[context]);
	}
	clock = own_clock(slot, context, &now);

	wait = innermost(nest);
	if (wait && wait->lock == lock && wait->type == type) {
		/* A mutex begins again each time it turns to spinning or sleeping. */
		set_spinning(wait, spinning, clock);
		return NULL;
	}
	folded = is_part_of(wait ?: outer, context, lock);
	if (folded && how & LOCKCON_HOOKED)
		return NULL;
	if (unlikely(nest->depth >= LOCKCON_MAX_NESTING)) {
		lockcon_lose(LOCKCON_LOSS_TOO_DEEP);
		return NULL;
	}

	wait = &nest->waits[nest->depth++];
	wait->lock = lock;
	wait->caller = 0;
	wait->time = -clock;
	wait->spin = spinning ? -clock : 0;
	wait->stack = 0;
	wait->sleeps = current->nvcsw;
	wait->pid = current->pid;
	wait->type = type;
	wait->context = context;
	wait->spinning = spinning;
	wait->hooked = how & LOCKCON_HOOKED;
	wait->unsure = how & LOCKCON_UNSURE;
	wait->folded = folded;
	wait->failed = false;
	wait->first = false;
	wait->marked = false;
	/* Publishes the frame; pairs with copy_wait(). */
	smp_store_release(&wait->start, now);

	return folded ? NULL : wait;
}

/* The innermost wait on @lock. Any inside it must have ended unseen. */
static struct lockcon_wait *unwind_to(struct lockcon_nest *nest, unsigned long lock)
{
	unsigned int depth = nest->depth;

	if (!depth || is_corrupt(nest))
		return NULL;
	while (depth && nest->waits[depth - 1].lock != lock)
		depth--;
	if (!depth)
		return NULL;

	while (unlikely(nest->depth > depth)) {
		lockcon_lose(LOCKCON_LOSS_NO_END);
		pop(nest);
	}
	return innermost(nest);
}

/**
 * lockcon_tracker_end - note that the current context has stopped waiting
 * @context: that context
 * @lock: for what
 * @how: LOCKCON_FAILED if it did not get the lock, LOCKCON_HOOKED
 * @ended: receives the wait
 *
 * Return: the time, if @ended is a wait to be counted, else 0. @ended->unsure is
 * then set only if a wait has ended that proved to be none.
 */
u64 lockcon_tracker_end(enum lockcon_context context, unsigned long lock, unsigned int how,
			struct lockcon_wait *ended)
{
	struct lockcon_nest *nest = this_cpu_ptr(&cpu_waits.nests[context]);
	struct lockcon_wait *wait = unwind_to(nest, lock);
	struct lockcon_slot *slot = lockcon_slot_find(current);
	bool in_slot = !wait && slot && uses_slot(context);
	u64 clock, now = 0;

	ended->unsure = false;
	if (in_slot) {
		nest = &slot->nest;
		wait = unwind_to(nest, lock);
	}
	if (unlikely(!wait)) {
		lockcon_lose(LOCKCON_LOSS_NO_BEGIN);
		return 0;
	}
	/* Only the tracepoint knows that, even if it is a hook that closes the wait. */
	wait->failed = how & LOCKCON_FAILED || (how & LOCKCON_HOOKED && wait->failed);
	if (wait->hooked && !(how & LOCKCON_HOOKED))
		return 0;

	if (!wait->folded && (!wait->unsure || wait->sleeps != (u32)current->nvcsw)) {
		clock = own_clock(in_slot ? slot : NULL, context, &now);
		*ended = *wait;
		set_spinning(ended, false, clock);
		ended->time = max_t(s64, ended->time + clock, 0);
		ended->spin = clamp_t(s64, ended->spin, 0, ended->time);

		if (slot)
			local64_add(ended->time, &slot->spent);
		if (!in_slot)
			this_cpu_add(cpu_waits.spent[context], ended->time);
	} else if (!wait->folded) {
		*ended = *wait;
	}

	pop(nest);
	if (in_slot && !nest->depth)
		lockcon_slot_release(slot);
	else if (in_slot && now)
		/* The sleeps of one wait are no sign that the enclosing one is real. */
		nest->waits[nest->depth - 1].sleeps += (u32)current->nvcsw - ended->sleeps;
	return now;
}

/* False if @wait is not in use, or ended while it was being copied. */
static bool copy_wait(struct lockcon_wait *copy, const struct lockcon_wait *wait)
{
	/* Pairs with lockcon_tracker_begin(). */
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
		if (!wait.folded)
			fn(&wait, &nest->waits[i], arg);
}

/* Calls @fn, which may sleep, with a copy of each wait in flight, and the frame it came from. */
void lockcon_tracker_for_each(lockcon_waiting_fn *fn, void *arg)
{
	unsigned int cpu, i;

	for (i = 0; i < LOCKCON_NR_SLOTS; i++)
		visit_nest(&lockcon_slots[i].nest, fn, arg);
	for_each_possible_cpu(cpu)
		for (i = 0; i < LOCKCON_NR_CONTEXTS; i++)
			visit_nest(&per_cpu_ptr(&cpu_waits, cpu)->nests[i], fn, arg);
}

void lockcon_tracker_start(void)
{
	static unsigned int starts;

	WRITE_ONCE(lockcon_tracker_epoch, ++starts ?: ++starts);
}

/* Forgets every wait in flight. The only probes left may be those that heed the epoch. */
void lockcon_tracker_stop(void)
{
	unsigned int cpu;

	WRITE_ONCE(lockcon_tracker_epoch, 0);
	synchronize_rcu();
	memset(lockcon_marks, 0, sizeof(lockcon_marks));
	memset(lockcon_slots, 0, LOCKCON_NR_SLOTS * sizeof(*lockcon_slots));
	for_each_possible_cpu(cpu)
		memset(per_cpu_ptr(&cpu_waits, cpu), 0, sizeof(struct cpu_waits));
}

int lockcon_tracker_init(void)
{
	lockcon_slots = vzalloc(LOCKCON_NR_SLOTS * sizeof(*lockcon_slots));
	return lockcon_slots ? 0 : -ENOMEM;
}

void lockcon_tracker_exit(void)
{
	vfree(lockcon_slots);
}
