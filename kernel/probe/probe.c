// SPDX-License-Identifier: GPL-2.0
/*
 * The probe path: from a source, through the tracker, to the sinks.
 *
 * All that is reached from here runs under the scheduler's locks, in NMIs and
 * inside other tracers. It takes no lock, allocates nothing, wakes nobody,
 * prints nothing and has no unbounded loop. It may rely on three things:
 * preemption is off, RCU is watching, and it is not interrupting itself in the
 * same context.
 */
#include "core/guard.h"
#include "core/held_locks.h"
#include "core/tracker.h"
#include "lib/owner/taker.h"
#include "lib/unwind/caller.h"
#include "probe/probe.h"
#include "sinks/holders/holders.h"
#include "sinks/perf/counters.h"
#include "sinks/perf/sample.h"
#include "sinks/recording/running.h"
#include "sinks/recording/waits.h"
#include "sinks/sampler/waits.h"
#include "sinks/stats/count.h"

/* The patch gives each task counters of its own, which /proc/PID/lockstat shows. */
static __always_inline void charge_current(u64 wait_time)
{
#ifdef LOCKCON_USE_PATCH
	current->lockstat.contentions++;
	current->lockstat.wait_time += wait_time;
#endif
}

static noinline void join_queues(struct lockcon_wait *wait)
{
	const struct lockcon_recording *rec;

	lockcon_for_each_running(rec)
		if (rec->holders)
			lockcon_holders_begin(rec, wait);
}

/* @now is 0 if @wait has proven to be no wait. */
static noinline void end_in_streams(const struct lockcon_wait *wait, u64 now,
				    const struct lockcon_frame *from)
{
	const struct lockcon_recording *rec;

	if (now)
		lockcon_note_wait(wait, now);
	lockcon_for_each_stream(rec) {
		bool sampled = now && lockcon_sample_wait(rec, wait, now, from);

		if (rec->holders)
			lockcon_holders_end(rec, wait, now, sampled);
	}
}

static __always_inline struct lockcon_wait *begin(enum lockcon_context context,
						  const struct lockcon_frame *from,
						  unsigned long lock, enum lockcon_type type,
						  unsigned int flags)
{
	struct lockcon_wait *wait = lockcon_tracker_begin(context, lock, type, flags);

	/* A wait that has no slot would be taken for a part of the hold. */
	if (lockcon_holds_await_waits() && lockcon_may_sleep(type) && !lockcon_slot_of(current))
		lockcon_held_forget(context, lock, type);
	/* If RCU is idle, the end will count the loss. */
	if (!wait || !lockcon_rcu_watching())
		return wait;

	if (READ_ONCE(lockcon_nr_preparing)) {
		if (READ_ONCE(lockcon_nr_charging))
			join_queues(wait);
		if (READ_ONCE(lockcon_nr_unwinding))
			lockcon_recordings_prepare(wait, from);
	}
	lockcon_stats_prepare(context, wait, from);
	if (lockcon_holds_await_waits())
		lockcon_held_wait_begins(wait);
	return wait;
}

static noinline struct lockcon_wait *
begin_anywhere(enum lockcon_context context, const struct lockcon_frame *from, unsigned long lock,
	       enum lockcon_type type, unsigned int flags)
{
	return begin(context, from, lock, type, flags);
}

/* Says whether a new wait has begun. */
bool lockcon_probe_begin(const struct lockcon_frame *from, unsigned long lock,
			 enum lockcon_type type, unsigned int flags)
{
	enum lockcon_context context;
	bool begun;

	if (!lockcon_enter(&context))
		return false;
	/* Nearly all waits are a task's. With the context a constant, the code is shorter. */
	if (likely(context == LOCKCON_CONTEXT_TASK))
		begun = begin(LOCKCON_CONTEXT_TASK, from, lock, type, flags);
	else
		begun = begin_anywhere(context, from, lock, type, flags);
	lockcon_leave(context);
	return begun;
}

void lockcon_wait_dropped(struct lockcon_wait *wait)
{
	if (lockcon_rcu_watching())
		end_in_streams(wait, 0, NULL);
}

/* The first wait for a lock needs its caller, and so does a percpu-rwsem's new writer. */
static noinline void end_rare_wait(struct lockcon_wait *wait, const struct lockcon_frame *from)
{
	bool takes_over = wait->type == LOCKCON_TYPE_PCPU_SEM_W;

	if (!wait->caller && (takes_over || wait->flags & LOCKCON_FIRST))
		wait->caller = lockcon_caller(from).ip;
	if (takes_over)
		lockcon_taker_note(wait);
}

static __always_inline void end(enum lockcon_context context, const struct lockcon_frame *from,
				unsigned long lock, unsigned int flags, struct lockcon_wait *wait)
{
	u64 now = lockcon_tracker_end(context, lock, flags, wait);
	bool irq = context != LOCKCON_CONTEXT_TASK;

	if (now && lockcon_rcu_usable()) {
		lockcon_count(LOCKCON_COUNTER_WAITS, irq, wait->type, 1);
		lockcon_count(LOCKCON_COUNTER_WAIT_TIME, irq, wait->type, wait->time);
		if (!irq && !lockcon_is_grace(wait->type))
			charge_current(wait->time);
		if (unlikely(wait->flags & (LOCKCON_FIRST | LOCKCON_MAYBE_FREE)))
			end_rare_wait(wait, from);
		lockcon_stats_add_wait(context, wait, now);
		if (lockcon_recording_any()) {
			lockcon_recordings_add_wait(wait, now, from);
			if (READ_ONCE(lockcon_nr_streaming))
				end_in_streams(wait, now, from);
		}
		if (lockcon_sampling()) {
			lockcon_sample(LOCKCON_COUNTER_WAITS, irq, wait->type, 1, from);
			lockcon_sample(LOCKCON_COUNTER_WAIT_TIME, irq, wait->type, wait->time,
				       from);
		}
	} else if (unlikely(!now && wait->flags & LOCKCON_MAYBE_FREE) && lockcon_rcu_watching()) {
		end_in_streams(wait, 0, from);
		if (wait->type == LOCKCON_TYPE_PCPU_SEM_W)
			end_rare_wait(wait, from);
	} else {
		return;
	}
	if (lockcon_holds_await_waits())
		lockcon_held_wait_ends(wait);
}

static noinline void end_anywhere(enum lockcon_context context, const struct lockcon_frame *from,
				  unsigned long lock, unsigned int flags, struct lockcon_wait *wait)
{
	end(context, from, lock, flags, wait);
}

void lockcon_probe_end(const struct lockcon_frame *from, unsigned long lock, unsigned int flags)
{
	struct lockcon_wait wait __uninitialized;
	enum lockcon_context context;

	if (!lockcon_enter(&context))
		return;
	if (likely(context == LOCKCON_CONTEXT_TASK))
		end(LOCKCON_CONTEXT_TASK, from, lock, flags, &wait);
	else
		end_anywhere(context, from, lock, flags, &wait);
	lockcon_leave(context);
}

/* For a call to the function of @hook, an index, whose end will come to lockcon_probe_exit(). */
void lockcon_probe_call(const struct lockcon_frame *from, unsigned long lock,
			enum lockcon_type type, unsigned int flags, u8 hook)
{
	enum lockcon_context context;
	struct lockcon_wait *wait;

	if (!lockcon_enter(&context))
		return;
	lockcon_tracker_drop_returned(context, type, hook, from->sp);
	wait = begin_anywhere(context, from, lock, type, flags | LOCKCON_HOOKED);
	if (wait) {
		wait->hook = hook;
		wait->sp = from->sp;
		/* An interrupt may be looking for its own call. */
		barrier();
		wait->flags |= LOCKCON_CALLED;
	}
	lockcon_leave(context);
}

/*
 * For a breakpoint at an exit of the functions of @hooks, a bit for each. x86 handles
 * a breakpoint as an NMI, so it is the wait that says which context is ending it. That
 * context needs no guard: it is in a hooked function, and stays there until this returns.
 */
void lockcon_probe_exit(const struct lockcon_frame *from, u32 hooks)
{
	struct lockcon_wait ended __uninitialized;
	const struct lockcon_wait *wait;
	enum lockcon_context trap;

	if (!lockcon_enter(&trap))
		return;
	wait = lockcon_tracker_find_call(hooks);
	/* A context that is in a probe is not the one that has hit the breakpoint. */
	if (wait && wait->context != trap && __this_cpu_read(lockcon_guards[wait->context]))
		wait = NULL;

	/* The call that is returning may be a later one than a doubted wait's. */
	if (wait && lockcon_is_doubted(wait))
		lockcon_tracker_drop_returned(wait->context, wait->type, wait->hook, wait->sp);
	else if (wait)
		end_anywhere(wait->context, from, wait->lock, LOCKCON_HOOKED, &ended);
	lockcon_leave(trap);
}

/* For a lock whose bucket in the waiter hash is not empty. */
void lockcon_probe_release(const struct lockcon_frame *from, unsigned long lock,
			   enum lockcon_type type)
{
	enum lockcon_context context;

	if (!lockcon_enter(&context))
		return;

	if (unlikely(type >= LOCKCON_NR_TYPES))
		lockcon_lose(LOCKCON_LOSS_UNKNOWN_TYPE);
	else if (lockcon_rcu_usable())
		lockcon_holders_release(context, lock, type, from);
	lockcon_leave(context);
}
