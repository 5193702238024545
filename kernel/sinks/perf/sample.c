// SPDX-License-Identifier: GPL-2.0
/*
 * Feeds perf's sampling events.
 *
 * perf_tp_event() is the one way into perf's overflow handling that is open to
 * modules. Calling it directly, and not through a trace event, lets each event
 * have its own filter, and lets a sample start at the code that asked for the
 * lock rather than in the probe.
 */
#include <linux/trace_events.h>

#include "core/loss.h"
#include "core/wait.h"
#include "lib/unwind/caller.h"
#include "sinks/perf/event.h"
#include "sinks/perf/sample.h"

/* Linked through pmu_private. Changed with interrupts off, by this CPU only. */
DEFINE_PER_CPU(struct perf_event *, lockcon_samplers);

/*
 * perf wakes its reader through an irq_work. On PREEMPT_RT or a nohz_full CPU, running that work
 * takes locks, whose samples can ask for the next wakeup, and so on without end. perf does not
 * throttle such an event. So once a CPU's samples of acquisitions have asked for MOST_WAKEUPS
 * within WAKEUP_WINDOW_NS, that CPU takes no more of them until the window is over.
 * That breaks any loop whose lap takes under 0.5 ms.
 */
#define MOST_WAKEUPS		20
#define WAKEUP_WINDOW_NS	(10 * NSEC_PER_MSEC)

/* A race with an NMI can only miscount by one. */
static DEFINE_PER_CPU(unsigned int, nr_wakeups);
static DEFINE_PER_CPU(u64, first_wakeup);

void lockcon_sample_init(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;

	/*
	 * Each wait adds a large and variable count, so in frequency mode
	 * perf_adjust_period() does not converge. Sample every wait instead,
	 * with its length as the period.
	 */
	if (lockcon_event_counter(event) == LOCKCON_COUNTER_WAIT_TIME && event->attr.freq &&
	    event->attr.sample_type & PERF_SAMPLE_PERIOD) {
		event->attr.freq = 0;
		event->attr.sample_period = 1;
	}
	/* For a software event, perf counts period_left up from minus the period to zero. */
	local64_set(&hw->period_left, -hw->sample_period);
}

void lockcon_sample_add(struct perf_event *event)
{
	event->pmu_private = this_cpu_read(lockcon_samplers);
	/* An NMI may walk the list at any point. */
	barrier();
	this_cpu_write(lockcon_samplers, event);
}

void lockcon_sample_del(struct perf_event *event)
{
	struct perf_event *prev = this_cpu_read(lockcon_samplers);

	if (prev == event) {
		this_cpu_write(lockcon_samplers, event->pmu_private);
		return;
	}
	while (prev->pmu_private != event)
		prev = prev->pmu_private;
	WRITE_ONCE(prev->pmu_private, event->pmu_private);
}

static __always_inline void fill_regs(struct pt_regs *regs, const struct lockcon_frame *caller)
{
	perf_fetch_caller_regs(regs);
	if (!caller->ip)
		return;

	instruction_pointer_set(regs, caller->ip);
#ifdef CONFIG_X86
	/*
	 * The call chain skips the frames below this. With frame pointers, leave
	 * room for the record that ftrace makes up for a hooked function.
	 */
	regs->sp = caller->sp - (IS_ENABLED(CONFIG_UNWINDER_ORC) ? 1 : 5) * sizeof(long);
#endif
}

static bool may_wake(void)
{
	if (this_cpu_read(nr_wakeups) < MOST_WAKEUPS)
		return true;
	if (lockcon_elapsed(this_cpu_read(first_wakeup), lockcon_now()) < WAKEUP_WINDOW_NS)
		return false;
	this_cpu_write(nr_wakeups, 0);
	return true;
}

/* An inherited event writes to the buffer of its parent, on which it holds a reference. */
static bool wakeup_is_queued(struct perf_event *event)
{
	return irq_work_is_pending(&event->pending_irq) ||
	       (event->parent && irq_work_is_pending(&event->parent->pending_irq));
}

static noinline void deliver(struct perf_event *event, u64 amount,
			     const struct lockcon_frame *from)
{
	bool limited = lockcon_event_counter(event) == LOCKCON_COUNTER_ACQUIRES;
	bool was_queued = limited && wakeup_is_queued(event);
	/* perf_tp_event() takes a list. The event's unused node makes a list of one. */
	struct hlist_head head = { .first = &event->hlist_entry };
	struct trace_entry record = {};
	struct lockcon_frame caller;
	struct pt_regs regs = {};
	int rctx;

	rctx = !limited || may_wake() ? perf_swevent_get_recursion_context() : -EBUSY;
	if (rctx < 0) {
		/* No sample, but the count stays true. */
		local64_add(amount, &event->count);
		lockcon_lose(LOCKCON_LOSS_SAMPLE);
		return;
	}
	caller = lockcon_caller(from);
	fill_regs(&regs, &caller);
	/* perf_tp_event() releases the recursion context. */
	perf_tp_event(0, amount, &record, sizeof(record), &regs, &head, rctx, NULL);

	/* Interrupts are off, so work that this sample has queued is still pending. */
	if (limited && !was_queued && wakeup_is_queued(event) &&
	    this_cpu_inc_return(nr_wakeups) == 1)
		this_cpu_write(first_wakeup, lockcon_now());
}

/* Adds @amount to this CPU's sampling events for @counter, if they cover @irq and @type. */
void lockcon_sample(enum lockcon_counter counter, bool irq, enum lockcon_type type, u64 amount,
		    const struct lockcon_frame *from)
{
	struct perf_event *event;
	unsigned long flags;

	/* Keep out the IPIs that change the list. */
	local_irq_save(flags);
	for (event = this_cpu_read(lockcon_samplers); event; event = event->pmu_private)
		if (lockcon_event_counter(event) == counter &&
		    lockcon_event_types(event) & BIT(type) &&
		    (!irq || lockcon_event_has_irqs(event)) && !event->hw.state)
			deliver(event, amount, from);
	local_irq_restore(flags);
}
