// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses the instants that all tasks share.
 *
 * Time is cut into periods, and one instant falls at random in each. The instant weighs its period,
 * which was fixed before that period began. So every sum of weights is an unbiased estimate of a
 * time, whatever the workload's own rhythm, and while the governor changes the period.
 *
 * A timer is always late, and most often until an interrupt that the workload has caused. So the
 * instant is the time for which the timer was set, and the first wait to begin or end after that
 * time publishes the instant, if the timer has not. So does the release of a lock that has waiters.
 *
 * Once an instant finds that the machine has been idle, nothing can change until a task switch. So
 * the timer stops. That switch starts it again, and the last instant gets the time in between.
 */
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/prandom.h>
#include <linux/random.h>

#include "core/guard.h"
#include "core/ticks.h"
#include "lib/store/tasks.h"
#include "sinks/sampler/cpus.h"
#include "sinks/sampler/instants.h"
#include "sinks/sampler/owners.h"
#include "sinks/sampler/sleeps.h"
#include "sinks/sampler/thread.h"
#include "sinks/stream/stream.h"

/* A run's period grows from the shortest to the usual, so that it has had this many instants. */
#define SHORTEST_PERIOD_NS	NSEC_PER_MSEC
#define USUAL_PERIOD_NS		(10 * NSEC_PER_MSEC)
#define LONGEST_PERIOD_NS	NSEC_PER_SEC
#define ENOUGH_INSTANTS		4000
#define INSTANTS_PER_THRESHOLD	8
/* A stream whose reader is behind still takes an instant this often. */
#define LONGEST_STRIDE_NS	(500 * NSEC_PER_MSEC)
/* What the governor cannot time: an interrupt's entry, and the reader's work on the samples. */
#define INTERRUPT_NS		2000
#define READER_FACTOR		2
/* An instant visits this many sleepers and locks at most. The next goes on from there. */
#define MAX_VISITS		1024
#define MAX_LOCKS		64

/**
 * struct clockwork - the timer's state
 * @lock: protects the rest. The timer and the irq_work take it, and no probe does.
 * @timer: expires at the next instant
 * @rouser: starts the timer again
 * @running: the timer may be started
 * @random: for the instants' places
 * @begin: of the period that has the next instant
 * @period: its length
 * @due: that instant
 * @spent: the sum of all CPUs' lockcon_sampling_time, as of the latest instant
 * @cost: the recent mean of the CPU time for one instant, in nanoseconds
 * @cursor: the next entry of the table of tasks to be visited
 * @sweep: of that table, for the interruptible sleeps
 */
static struct clockwork {
	raw_spinlock_t lock;
	struct hrtimer timer;
	struct irq_work rouser;
	bool running;
	struct rnd_state random;
	u64 begin;
	u64 period;
	u64 due;
	u64 spent;
	u64 cost;
	unsigned int cursor;
	struct lockcon_sweep sweep;
} clockwork = { .lock = __RAW_SPIN_LOCK_UNLOCKED(clockwork.lock) };

static u32 random_below(u32 limit)
{
	return lockcon_scale(prandom_u32_state(&clockwork.random), limit);
}

static u64 shortest_period(const struct lockcon_recording *rec, u64 now)
{
	u64 wanted = rec->stream->over / INSTANTS_PER_THRESHOLD ?:
		     lockcon_elapsed(rec->start, now) / ENOUGH_INSTANTS;

	return clamp_t(u64, wanted, SHORTEST_PERIOD_NS, USUAL_PERIOD_NS);
}

/* The governor. The recording that allows the shortest period has its way. */
static void choose_period(u64 now)
{
	u64 period = LONGEST_PERIOD_NS, affordable;
	const struct lockcon_recording *rec;

	lockcon_for_each_stream(rec) {
		affordable = clockwork.cost * USEC_PER_SEC / rec->stream->budget /
			     num_online_cpus();
		period = min(period, max(affordable, shortest_period(rec, now)));
	}
	/* One instant that was held up, as by a hypervisor, must not cost many. */
	clockwork.period = min(period, 2 * clockwork.period);
}

static void note_cost(unsigned int nr_interrupts)
{
	u64 spent = 0, cost;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		spent += READ_ONCE(per_cpu(lockcon_sampling_time, cpu));
	cost = READER_FACTOR * (spent - clockwork.spent) + nr_interrupts * INTERRUPT_NS;
	clockwork.spent = spent;
	clockwork.cost = (7 * clockwork.cost + cost) / 8;
}

static void send_instant(const struct lockcon_recording *rec, u64 time, u64 weight)
{
	struct lockcon_draft *draft = lockcon_draft(rec, LOCKCON_SAMPLE_INSTANT, time, time);

	draft->raw.sample.value = weight;
	draft->raw.sample.flags = rec->stream->stride > 1 ? LOCKCON_SAMPLE_COARSE : 0;
	lockcon_draft_send(rec, draft);
}

/* While its reader is behind, a stream takes one instant of ever more, with the weight of all. */
static void offer_instant(const struct lockcon_recording *rec, u64 instant, u64 weight)
{
	struct lockcon_stream *stream = rec->stream;

	if (READ_ONCE(stream->latest) == instant)
		send_instant(rec, instant, weight * stream->stride);
	WRITE_ONCE(stream->step, stream->step + 1);
	if (stream->step < stream->stride)
		return;
	if (!READ_ONCE(stream->crowded))
		stream->stride = 1;
	else if (2 * stream->stride * clockwork.period <= LONGEST_STRIDE_NS)
		stream->stride *= 2;
	WRITE_ONCE(stream->step, 0);
	WRITE_ONCE(stream->choice, random_below(stream->stride));
}

/* A probe that has been held up must not turn the time back. */
static void advance(u64 *latest, u64 instant)
{
	u64 old = READ_ONCE(*latest);

	if (old < instant)
		cmpxchg64(latest, old, instant);
}

/*
 * Makes @due the latest instant. Any number of CPUs may do so at once, under the recursion guard.
 * Returns whether this one was the first.
 */
bool lockcon_instant_publish(u64 due)
{
	u64 ticks = READ_ONCE(lockcon_instants.next_ticks);
	bool is_first = cmpxchg64(&lockcon_instants.next, due, U64_MAX) == due;
	const struct lockcon_recording *rec;

	lockcon_for_each_stream(rec) {
		struct lockcon_stream *stream = rec->stream;

		if (due >= rec->start && READ_ONCE(stream->step) == READ_ONCE(stream->choice))
			advance(&stream->latest, due);
	}
	/* The timer may have interrupted this probe, and set the time of the following instant. */
	if (is_first)
		cmpxchg64(&lockcon_instants.next_ticks, ticks, U64_MAX);
	/* The exchange is a full barrier; pairs with lockcon_sample_cpu(). */
	advance(&lockcon_instants.latest, due);
	return is_first;
}

/* Whether the thread has yet to look at the sleep of @entry. Sets *@is_due if it is time to. */
static bool awaits_thread(struct lockcon_task *entry, u64 now, bool *is_due)
{
	const struct lockcon_recording *rec;
	u16 state = READ_ONCE(entry->state);
	bool pending = false;

	lockcon_for_each_stream(rec) {
		u64 due = lockcon_notice_due(rec, entry);

		pending |= !!due;
		*is_due |= due && due <= now;
	}
	/*
	 * Idle threads must not use up the visits. The exchange fails if the task has been woken.
	 */
	if (!pending && state & LOCKCON_TASK_NOTED)
		cmpxchg(&entry->state, state, state & ~LOCKCON_TASK_NOTED);
	return pending;
}

/*
 * Samples the owners of the locks that tasks are asleep on, and has the thread look at any wait
 * that has become long. Returns whether some wait has yet to be looked at.
 */
static bool visit_forced(u64 instant, u64 now, bool *is_due)
{
	unsigned int nr = lockcon_tasks.nr, i = clockwork.cursor, visits;
	struct lockcon_seen_locks seen = {};
	bool pending = false;

	for (visits = 0; visits < MAX_VISITS && seen.nr < MAX_LOCKS; visits++, i++) {
		struct lockcon_task *entry;

		i = find_next_bit(lockcon_tasks.forced, nr, i);
		if (i == nr)
			break;
		entry = &lockcon_tasks.at[i];
		if (!(READ_ONCE(entry->state) & LOCKCON_TASK_FOLLOWED)) {
			clear_bit(i, lockcon_tasks.forced);
			/* Pairs with lockcon_task_force(). */
			smp_mb__after_atomic();
			if (!(READ_ONCE(entry->state) & LOCKCON_TASK_FOLLOWED))
				continue;
			set_bit(i, lockcon_tasks.forced);
		}
		if (READ_ONCE(entry->state) & LOCKCON_TASK_IN_WAIT)
			lockcon_sample_owner(READ_ONCE(entry->task), instant, &seen);
		pending |= awaits_thread(entry, now, is_due);
	}
	pending |= clockwork.cursor || i < nr;
	clockwork.cursor = i < nr ? i : 0;
	return pending;
}

/* Returns whether the timer is still needed. Sets *@is_due if the thread has work. */
static bool take_instant(u64 now, bool *is_due)
{
	/* A timer that is late has skipped whole periods. */
	u64 end = max(clockwork.begin + clockwork.period, now);
	bool is_active = lockcon_cpus_were_active();
	const struct lockcon_recording *rec;
	unsigned int nr_interrupts;

	/* The first switch that sees the new instant must see this too. */
	if (!is_active)
		smp_store_mb(lockcon_instants.dormant, true);	/* pairs with that switch */
	is_active |= !lockcon_instant_publish(clockwork.due);
	lockcon_for_each_stream(rec) {
		offer_instant(rec, clockwork.due, end - clockwork.begin);
		*is_due |= rec->stream->over &&
			   (READ_ONCE(rec->stream->news) || READ_ONCE(rec->stream->crowded));
	}

	nr_interrupts = lockcon_cpus_interrupt();
	is_active |= nr_interrupts;
	is_active |= lockcon_sweep_sleeps(&clockwork.sweep, is_active, now);
	is_active |= visit_forced(clockwork.due, now, is_due);
	is_active |= lockcon_cpus_are_spinning(now, is_due);
	if (is_active && lockcon_instants.dormant)
		WRITE_ONCE(lockcon_instants.dormant, false);

	note_cost(nr_interrupts + 1);
	clockwork.begin = end;
	choose_period(now);
	return is_active;
}

static void start_timer(void)
{
	clockwork.due = clockwork.begin + 1 + random_below(clockwork.period);
	WRITE_ONCE(lockcon_instants.next, clockwork.due);
	WRITE_ONCE(lockcon_instants.next_ticks,
		   lockcon_ticks() +
			   lockcon_ns_to_ticks(lockcon_elapsed(lockcon_now(), clockwork.due)));
	hrtimer_start(&clockwork.timer, clockwork.due, HRTIMER_MODE_ABS_HARD);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	u64 now = lockcon_now(), spent = this_cpu_read(lockcon_sampling_time);
	enum lockcon_context context;
	bool again = true, is_due = false;

	raw_spin_lock(&clockwork.lock);
	/* A recording that is starting may have set the timer anew. */
	if (!hrtimer_is_queued(timer)) {
		if (lockcon_enter(&context)) {
			again = take_instant(now, &is_due);
			lockcon_leave(context);
		} else {
			clockwork.begin = now;
		}
		if (again && clockwork.running)
			start_timer();
	}
	raw_spin_unlock(&clockwork.lock);
	if (is_due)
		lockcon_thread_wake();

	/* The samples have been charged already, but not the time between them. */
	spent = this_cpu_read(lockcon_sampling_time) - spent;
	this_cpu_add(lockcon_sampling_time, lockcon_elapsed(now + spent, lockcon_now()));
	return HRTIMER_NORESTART;
}

static void resume(struct irq_work *work)
{
	const struct lockcon_recording *rec;
	enum lockcon_context context;
	unsigned long flags;
	u64 now;

	raw_spin_lock_irqsave(&clockwork.lock, flags);
	now = lockcon_now();
	if (clockwork.running && lockcon_instants.dormant) {
		WRITE_ONCE(lockcon_instants.dormant, false);
		if (now > clockwork.begin && lockcon_enter(&context)) {
			lockcon_for_each_stream(rec)
				if (READ_ONCE(rec->stream->latest) == clockwork.due)
					send_instant(rec, clockwork.due, now - clockwork.begin);
			lockcon_leave(context);
		}
		clockwork.begin = max(clockwork.begin, now);
		start_timer();
	}
	raw_spin_unlock_irqrestore(&clockwork.lock, flags);
}

/* For a probe that has seen something happen. */
void lockcon_instants_rouse(void)
{
	if (unlikely(READ_ONCE(lockcon_instants.dormant)))
		irq_work_queue(&clockwork.rouser);
}

/* Comes before the scheduler's probes are attached. No instant is taken yet. */
void lockcon_instants_init(void)
{
	lockcon_hrtimer_setup(&clockwork.timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	clockwork.rouser = IRQ_WORK_INIT_HARD(resume);
	prandom_seed_state(&clockwork.random, get_random_u64());
	clockwork.cost = 0;
	clockwork.cursor = 0;
	clockwork.sweep = (struct lockcon_sweep){};
	lockcon_instants = (struct lockcon_instants){ lockcon_now(), U64_MAX, U64_MAX,
						      lockcon_now() };

	raw_spin_lock_irq(&clockwork.lock);
	clockwork.running = true;
	raw_spin_unlock_irq(&clockwork.lock);
}

/* For each recording, once it is running. The period that was going on is cut short. */
void lockcon_instants_start(void)
{
	raw_spin_lock_irq(&clockwork.lock);
	if (clockwork.running) {
		WRITE_ONCE(lockcon_instants.dormant, false);
		clockwork.begin = lockcon_now();
		clockwork.period = SHORTEST_PERIOD_NS;
		note_cost(0);
		choose_period(clockwork.begin);
		start_timer();
	}
	raw_spin_unlock_irq(&clockwork.lock);
}

/* The scheduler's probes have stopped. */
void lockcon_instants_stop(void)
{
	raw_spin_lock_irq(&clockwork.lock);
	clockwork.running = false;
	raw_spin_unlock_irq(&clockwork.lock);
	hrtimer_cancel(&clockwork.timer);
	WRITE_ONCE(lockcon_instants.next, U64_MAX);

	/* After a halt, the end of a wait may still be about to queue the work. */
	WRITE_ONCE(lockcon_instants.dormant, false);
	synchronize_rcu();
	irq_work_sync(&clockwork.rouser);
}
