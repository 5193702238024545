// SPDX-License-Identifier: GPL-2.0
/*
 * Says which task each CPU was running at an instant. A CPU answers for itself: in an interrupt
 * that the instant sends it, or at its next task switch if that comes first. Either way it has run
 * the same task since the instant, however late the answer is. Idle and nohz_full CPUs get no
 * interrupt.
 */
#include <asm/irq_regs.h>
#include <linux/hrtimer.h>
#include <linux/sched/isolation.h>

#include "core/guard.h"
#include "core/task_state.h"
#include "core/tracker.h"
#include "lib/store/tasks.h"
#include "lib/unwind/interrupted.h"
#include "lib/user/call.h"
#include "sinks/sampler/cpus.h"
#include "sinks/sampler/owners.h"
#include "sinks/sampler/user.h"
#include "sinks/stream/stream.h"

/* Wakeups that a CPU samples. More may be of sleeps by choice, which need few frames or none. */
#define WAKES_PER_WINDOW(is_forced) ((is_forced) ? 64 : 256)
#define WINDOW_NS	(10 * NSEC_PER_MSEC)

struct lockcon_instants lockcon_instants __read_mostly;
DEFINE_PER_CPU(struct lockcon_cpu, lockcon_cpus);
static DEFINE_PER_CPU(call_single_data_t, calls);
static DEFINE_PER_CPU(struct hrtimer, timers);

/* One wake_up_all() can wake thousands with interrupts off. So a CPU unwinds for only so many. */
bool lockcon_may_sample_wake(bool is_forced, u64 now)
{
	if (now - this_cpu_read(lockcon_cpus.window) >= WINDOW_NS) {
		this_cpu_write(lockcon_cpus.window, now);
		this_cpu_write(lockcon_cpus.nr_wakes[false], 0);
		this_cpu_write(lockcon_cpus.nr_wakes[true], 0);
	}
	return this_cpu_inc_return(lockcon_cpus.nr_wakes[is_forced]) <= WAKES_PER_WINDOW(is_forced);
}

/* @regs are those that an interrupt has saved, or NULL. */
void lockcon_sample_cpu(struct pt_regs *regs)
{
	/* Pairs with lockcon_instant_publish(). */
	u64 latest = smp_load_acquire(&lockcon_instants.latest), start = lockcon_now();
	struct lockcon_cpu *cpu = this_cpu_ptr(&lockcon_cpus);
	const struct lockcon_recording *rec;
	u64 from = cpu->sampled + 1;
	unsigned long function = 0;
	struct lockcon_task *entry;

	if (cpu->sampled == latest)
		return;
	WRITE_ONCE(cpu->sampled, latest);
	if (!current->pid)
		return;
	if (regs && !user_mode(regs) && !in_serving_softirq())
		function = lockcon_interrupted_function(instruction_pointer(regs));
	this_cpu_add(lockcon_sampling_time, lockcon_elapsed(start, lockcon_now()));

	lockcon_for_each_stream(rec) {
		struct lockcon_draft *draft;
		struct lockcon_sample *sample;

		if (READ_ONCE(rec->stream->latest) < from)
			continue;
		draft = lockcon_draft(rec, LOCKCON_SAMPLE_RUNNING, from, latest);
		sample = &draft->raw.sample;
		lockcon_draft_task(rec, draft, LOCKCON_CONTEXT_TASK, current);
		sample->flags = lockcon_memory_work();
		if (lockcon_filter_watches(&rec->filter, current))
			sample->flags |= LOCKCON_SAMPLE_WATCHED;
		sample->key.caller = function;
		sample->key.call = regs && user_mode(regs) ? 0 : lockcon_call_of(current);
		sample->key.lock = cpu->won;
		sample->value = cpu->won_at;
		if (regs && user_mode(regs))
			sample->key.user_stack = lockcon_user_stack_of_runner(rec);
		lockcon_draft_send(rec, draft);
	}
	entry = lockcon_memory_work() ? lockcon_task_find(current) : NULL;
	if (entry)
		WRITE_ONCE(entry->held_until, latest);
	/* A mutex's waiter may be spinning, and so not be among the sleepers. */
	lockcon_sample_owner(current, latest, &(struct lockcon_seen_locks){});
}

static void answer(struct pt_regs *regs)
{
	enum lockcon_context context;

	if (!lockcon_enter(&context))
		return;
	lockcon_sample_cpu(regs);
	lockcon_leave(context);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	answer(get_irq_regs());
	return HRTIMER_NORESTART;
}

/* On x86, a call from another CPU is not given the interrupted registers, but a timer is. */
static void on_call(void *unused)
{
	if (this_cpu_read(lockcon_cpus.sampled) != lockcon_latest_instant())
		hrtimer_start(this_cpu_ptr(&timers), 0, HRTIMER_MODE_REL_PINNED_HARD);
}

/* Whether any CPU has run a task since the latest instant. */
bool lockcon_cpus_were_active(void)
{
	u64 latest = lockcon_latest_instant();
	unsigned int cpu;

	for_each_online_cpu(cpu)
		if (READ_ONCE(per_cpu(lockcon_cpus, cpu).busy) ||
		    READ_ONCE(per_cpu(lockcon_cpus, cpu).switched) == latest)
			return true;
	return false;
}

/* For the timer's interrupt, just after an instant. Returns how many CPUs are busy. */
unsigned int lockcon_cpus_interrupt(void)
{
	unsigned int cpu, nr = 0;

	for_each_online_cpu(cpu) {
		if (!READ_ONCE(per_cpu(lockcon_cpus, cpu).busy))
			continue;
		nr++;
		/* This fails if the CPU has yet to answer the last call, which does for both. */
		if (cpu != smp_processor_id() && housekeeping_cpu(cpu, HK_TYPE_TICK))
			smp_call_function_single_async(cpu, per_cpu_ptr(&calls, cpu));
	}
	lockcon_sample_cpu(get_irq_regs());
	return nr;
}

/* Whether any CPU is in a spinning wait. If one is long, tells the watches, and sets *@is_due. */
bool lockcon_cpus_are_spinning(u64 now, bool *is_due)
{
	const struct lockcon_recording *rec;
	unsigned int cpu, context;
	u64 start, oldest = now;

	for_each_online_cpu(cpu) {
		for (context = 0; context < LOCKCON_NR_CONTEXTS; context++) {
			start = READ_ONCE(per_cpu(lockcon_nests, cpu)[context].waits[0].start);
			oldest = min(oldest, start ?: now);
		}
	}
	lockcon_for_each_stream(rec) {
		if (rec->stream->over && now - oldest >= rec->stream->notice_ns) {
			WRITE_ONCE(rec->stream->news, true);
			*is_due = true;
		}
	}
	return oldest != now;
}

/* Comes before the scheduler's probes are attached. */
void lockcon_cpus_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(lockcon_cpus, cpu) = (struct lockcon_cpu){ lockcon_latest_instant() };
		INIT_CSD(per_cpu_ptr(&calls, cpu), on_call, NULL);
		lockcon_hrtimer_setup(per_cpu_ptr(&timers, cpu), on_timer, CLOCK_MONOTONIC,
				      HRTIMER_MODE_REL_PINNED_HARD);
	}
}

static void flush(void *unused)
{
	this_cpu_write(lockcon_cpus.busy, !!current->pid);
	answer(NULL);
}

/*
 * Has every CPU say whether it is busy, and answer for the instants so far. A call that an instant
 * has sent is taken by the same interrupt at the latest, and so is over a grace period later.
 */
void lockcon_cpus_flush(void)
{
	on_each_cpu(flush, NULL, true);
}

/* The instants have stopped, and a flush and a grace period have followed. */
void lockcon_cpus_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(per_cpu_ptr(&timers, cpu));
}
