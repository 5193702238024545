// SPDX-License-Identifier: GPL-2.0
/*
 * Plays a small machine at the tracker. The model does no clock arithmetic: at
 * each step of time it charges, for each CPU and each task off a CPU, whichever
 * open wait is innermost.
 *
 * On PREEMPT_RT, a softirq is not an interrupt of the CPU. A task that is in no
 * wait runs it, and may sleep and migrate meanwhile.
 */
#include "core/task_slot.h"
#include "core/tracker.h"
#include "test.h"

#define NR_TASKS	12
#define STEPS		5000
#define TASK		LOCKCON_CONTEXT_TASK
#define SOFTIRQ		LOCKCON_CONTEXT_SOFTIRQ
#define RT		IS_ENABLED(CONFIG_PREEMPT_RT)

struct open_wait {
	unsigned long lock;
	enum lockcon_type type;
	bool spinning, folded, hooked;
	u64 time, spin;
};

/* A task, or one interrupt context of one CPU. */
struct thread {
	struct task_struct task;
	struct open_wait waits[LOCKCON_MAX_NESTING];
	unsigned int depth;
	bool running, in_softirq;
};

static struct thread tasks[NR_TASKS];

static struct cpu {
	struct thread *threads[LOCKCON_NR_CONTEXTS];
	struct thread irqs[LOCKCON_NR_CONTEXTS];
	enum lockcon_context context;
} cpus[nr_cpu_ids];

static bool sleeps(enum lockcon_type type)
{
	return type >= LOCKCON_TYPE_MUTEX;
}

static struct open_wait *top(struct thread *thread)
{
	return thread->depth ? &thread->waits[thread->depth - 1] : NULL;
}

static bool charge(struct thread *thread, u64 ns)
{
	struct open_wait *wait = top(thread);

	if (!wait)
		return false;
	while (wait->folded)
		wait--;
	wait->time += ns;
	wait->spin += wait->spinning ? ns : 0;
	return true;
}

static void pass_time(u64 ns)
{
	int i, context;

	shim_clock += ns;
	for (i = 0; i < nr_cpu_ids; i++)
		for (context = cpus[i].context; context >= 0; context--)
			if (charge(cpus[i].threads[context], ns))
				break;
	for (i = 0; i < NR_TASKS; i++)
		if (!tasks[i].running)
			charge(&tasks[i], ns);
}

static void begin(struct thread *thread, enum lockcon_context context)
{
	struct open_wait *outer = top(thread), wait = {};

	if (thread->depth == LOCKCON_MAX_NESTING || (outer && outer->type == LOCKCON_TYPE_SPINLOCK))
		return;

	/* Few addresses, so that threads wait for the same ones; none twice in a nest. */
	wait.lock = 0x10000 * (thread->depth + 1) + 0x100 * below(3);
	wait.type = below(thread->task.pid ? LOCKCON_TYPE_RCU : LOCKCON_TYPE_MUTEX);
	if (outer && (!sleeps(outer->type) || !below(3))) {
		/* The lock's own spinlock, which may have its very address. */
		wait.lock = outer->lock + 8 * below(2);
		wait.type = LOCKCON_TYPE_SPINLOCK;
		wait.folded = true;
	}
	wait.spinning = !sleeps(wait.type) || wait.type == LOCKCON_TYPE_MUTEX;
	wait.hooked = below(2);

	if (wait.hooked) {
		EXPECT(!lockcon_tracker_begin(context, wait.lock, wait.type,
					      wait.spinning | LOCKCON_HOOKED), wait.folded);
		/* A hook leaves a lock's parts to the tracepoint. */
		wait.hooked = !wait.folded;
	}
	if (!wait.hooked)
		EXPECT(!lockcon_tracker_begin(context, wait.lock, wait.type, wait.spinning),
		       wait.folded);
	thread->waits[thread->depth++] = wait;
}

/* The tracepoint fires inside a hooked function, or again for a mutex. */
static void begin_again(struct thread *thread, enum lockcon_context context)
{
	struct open_wait *wait = top(thread);

	if (!wait || (wait->type != LOCKCON_TYPE_MUTEX && !wait->hooked))
		return;
	wait->spinning = !sleeps(wait->type) || below(2);
	EXPECT(!lockcon_tracker_begin(context, wait->lock, wait->type, wait->spinning), true);
}

static void end(struct thread *thread, enum lockcon_context context)
{
	struct open_wait *wait = top(thread);
	struct lockcon_wait ended;
	bool failed = below(2);

	if (!wait)
		return;
	if (wait->hooked && below(2)) {
		EXPECT(lockcon_tracker_end(context, wait->lock, 0, &ended), 0);
		return;
	}
	thread->depth--;
	EXPECT(lockcon_tracker_end(context, wait->lock, (failed ? LOCKCON_FAILED : 0) |
				   (wait->hooked ? LOCKCON_HOOKED : 0), &ended),
	       wait->folded ? 0 : shim_clock);
	if (wait->folded)
		return;

	EXPECT(ended.lock, wait->lock);
	EXPECT(ended.type, wait->type);
	EXPECT(ended.context, context);
	EXPECT(!!(ended.flags & LOCKCON_FAILED), failed);
	EXPECT(ended.time, wait->time);
	EXPECT(ended.spin, wait->spin);
}

/* Tasks move between CPUs whenever they are not spinning with preemption off. */
static void switch_task(struct cpu *cpu)
{
	struct thread *prev = cpu->threads[TASK], *next = &tasks[below(NR_TASKS)];

	if (cpu->context != TASK || next->running || (top(prev) && !sleeps(top(prev)->type)))
		return;
	prev->running = false;
	next->running = true;
	cpu->threads[TASK] = next;
}

static void enter_interrupt(struct cpu *cpu)
{
	struct thread *task = cpu->threads[TASK];

	if (!RT || cpu->context != TASK)
		cpu->context += cpu->context < LOCKCON_CONTEXT_NMI;
	else if (!task->depth && below(2))
		task->in_softirq = !task->in_softirq;
	else
		cpu->context = LOCKCON_CONTEXT_HARDIRQ;
}

static void leave_interrupt(struct cpu *cpu)
{
	if (cpu->context == TASK || cpu->threads[cpu->context]->depth)
		return;
	if (--cpu->context == SOFTIRQ && RT)
		cpu->context = TASK;
}

static void count_wait(const struct lockcon_wait *wait, const struct lockcon_wait *frame,
		       void *count)
{
	++*(u64 *)count;
}

static u64 in_flight(void)
{
	u64 count = 0;

	lockcon_tracker_for_each(count_wait, &count);
	return count;
}

static u64 open_waits(struct thread *threads, unsigned int nr)
{
	u64 count = 0;

	while (nr--)
		for (unsigned int i = 0; i < threads[nr].depth; i++)
			count += !threads[nr].waits[i].folded;
	return count;
}

static void boot(void)
{
	int i, context;

	lockcon_slots_exit();
	EXPECT(lockcon_slots_init(), 0);
	lockcon_tracker_stop();
	shim_clock = 1;

	for (i = 0; i < NR_TASKS; i++)
		tasks[i] = (struct thread){ .task.pid = i + 1, .running = i < nr_cpu_ids };
	for (i = 0; i < nr_cpu_ids; i++) {
		cpus[i] = (struct cpu){ .threads[TASK] = &tasks[i] };
		for (context = TASK + 1; context < LOCKCON_NR_CONTEXTS; context++)
			cpus[i].threads[context] = &cpus[i].irqs[context];
	}
	current = &tasks[0].task;
}

static void random_machine(void)
{
	u64 open;
	int i;

	boot();
	for (i = 0; i < STEPS; i++) {
		struct cpu *cpu = &cpus[this_cpu = below(nr_cpu_ids)];
		struct thread *thread = cpu->threads[cpu->context];
		enum lockcon_context context = thread->in_softirq ? SOFTIRQ : cpu->context;

		current = &cpu->threads[TASK]->task;
		switch (below(10)) {
		case 0 ... 1:
			begin(thread, context);
			break;
		case 2:
			begin_again(thread, context);
			break;
		case 3 ... 5:
			end(thread, context);
			break;
		case 6:
			if (below(2))
				enter_interrupt(cpu);
			break;
		case 7 ... 8:
			leave_interrupt(cpu);
			break;
		default:
			switch_task(cpu);
		}
		pass_time(below(1000));
	}

	open = open_waits(tasks, NR_TASKS);
	for (i = 0; i < nr_cpu_ids; i++)
		open += open_waits(cpus[i].irqs, LOCKCON_NR_CONTEXTS);
	EXPECT(in_flight(), open);
	for (i = 0; i < LOCKCON_NR_LOSSES; i++)
		EXPECT(losses(i), 0);
}

static bool begin_mutex(unsigned long lock)
{
	return lockcon_tracker_begin(TASK, lock, LOCKCON_TYPE_MUTEX, false);
}

/* The wait's length, or -1 if it is not counted. */
static s64 end_wait(enum lockcon_context context, unsigned long lock)
{
	struct lockcon_wait ended;

	return lockcon_tracker_end(context, lock, false, &ended) ? (s64)ended.time : -1;
}

static void unpaired_events(void)
{
	boot();
	EXPECT(end_wait(TASK, 0x1000), -1);
	EXPECT(losses(LOCKCON_LOSS_NO_BEGIN), 1);

	begin_mutex(0x1000);
	begin_mutex(0x2000);
	EXPECT(end_wait(TASK, 0x3000), -1);
	EXPECT(losses(LOCKCON_LOSS_NO_BEGIN), 2);
	shim_clock += 70;
	EXPECT(end_wait(TASK, 0x1000), 70);
	EXPECT(losses(LOCKCON_LOSS_NO_END), 1);
	EXPECT(in_flight(), 0);
}

static void too_deep(void)
{
	unsigned long i;

	boot();
	for (i = 1; i <= LOCKCON_MAX_NESTING + 1; i++)
		EXPECT(begin_mutex(0x1000 * i), i <= LOCKCON_MAX_NESTING);
	EXPECT(losses(LOCKCON_LOSS_TOO_DEEP), 1);

	shim_clock += 5;
	EXPECT(end_wait(TASK, 0x1000 * (LOCKCON_MAX_NESTING + 1)), -1);
	EXPECT(end_wait(TASK, 0x1000 * LOCKCON_MAX_NESTING), 5);
}

static void outermost_grace_period(void)
{
	boot();
	EXPECT(!lockcon_tracker_begin(TASK, 0x1000, LOCKCON_TYPE_RCU, 0), false);
	begin_mutex(0x2000);
	EXPECT(!lockcon_tracker_begin(TASK, 0x3000, LOCKCON_TYPE_SRCU, 0), true);
	shim_clock += 3;
	EXPECT(end_wait(TASK, 0x2000), 3);
	EXPECT(!lockcon_tracker_begin(TASK, 0x3000, LOCKCON_TYPE_RCU, 0), true);
	shim_clock += 40;
	EXPECT(end_wait(TASK, 0x1000), 40);
	EXPECT(in_flight(), 0);
}

static void maybe_free_waits(void)
{
	for (int sleeps = 0; sleeps < 8; sleeps++) {
		boot();
		lockcon_tracker_begin(TASK, 0x1000, LOCKCON_TYPE_PCPU_SEM_W, LOCKCON_MAYBE_FREE);
		current->nvcsw += sleeps & 1;
		lockcon_tracker_begin(TASK, 0x2000, LOCKCON_TYPE_RCU, 0);
		current->nvcsw += sleeps & 2;
		shim_clock += 500;
		EXPECT(end_wait(TASK, 0x2000), 500);
		current->nvcsw += sleeps & 4;
		shim_clock += 7;
		EXPECT(end_wait(TASK, 0x1000), sleeps & 5 ? 7 : -1);
		EXPECT(in_flight(), 0);
	}
}

static void clock_steps_back(void)
{
	boot();
	shim_clock = 100;
	begin_mutex(0x1000);
	shim_clock = 97;
	EXPECT(end_wait(TASK, 0x1000), 0);
}

static void interrupt_waits(void)
{
	lockcon_tracker_begin(LOCKCON_CONTEXT_HARDIRQ, 0x9000, LOCKCON_TYPE_SPINLOCK, true);
	shim_clock += 1000;
	EXPECT(end_wait(LOCKCON_CONTEXT_HARDIRQ, 0x9000), 1000);
}

static void interrupt_in_probe(void)
{
	int when;

	boot();
	for (when = 0; when < 4; when++) {
		shim_handler **pending = when & 1 ? &shim_after_clock : &shim_before_clock;

		*pending = when & 2 ? NULL : interrupt_waits;
		begin_mutex(0x1000);
		shim_clock += 5000;
		*pending = when & 2 ? interrupt_waits : NULL;
		EXPECT(end_wait(TASK, 0x1000), 5000);
	}
}

static void more_tasks_than_slots(void)
{
	static struct task_struct crowd[2 * LOCKCON_NR_SLOTS];
	static bool admitted[2 * LOCKCON_NR_SLOTS];
	u64 lost = losses(LOCKCON_LOSS_NO_SLOT), nr = 0;
	unsigned int i, tried = 0;

	boot();
	for (i = 0; i < 2 * LOCKCON_NR_SLOTS; i++) {
		current = &crowd[i];
		admitted[i] = below(4) && ++tried && begin_mutex(0x1000);
		nr += admitted[i];
	}
	EXPECT(nr > LOCKCON_NR_SLOTS * 9 / 10 && nr < tried, true);
	EXPECT(losses(LOCKCON_LOSS_NO_SLOT) - lost, tried - nr);
	EXPECT(in_flight(), nr);

	shim_clock += 9;
	for (i = 0; i < 2 * LOCKCON_NR_SLOTS; i++) {
		current = &crowd[i];
		EXPECT(end_wait(TASK, 0x1000), admitted[i] ? 9 : -1);
	}
	for (i = 0; i < LOCKCON_NR_SLOTS; i++)
		EXPECT(lockcon_slots[i].owner || lockcon_slots[i].displaced, false);
}

static void sleeping_softirq(void)
{
	boot();
	EXPECT(!!lockcon_tracker_begin(SOFTIRQ, 0x1000, LOCKCON_TYPE_RT_MUTEX, 0), RT);
	EXPECT(losses(LOCKCON_LOSS_NO_SLOT), !RT);
	this_cpu++;
	shim_clock += 8;
	EXPECT(end_wait(SOFTIRQ, 0x1000), RT ? 8 : -1);
}

/* The writer of an RT rwsem waits for the rt_mutex inside it, and the rwsem is what is released. */
static void hash_of_rt_mutex(void)
{
	static struct rwbase_rt rwsem;
	unsigned long inner = (unsigned long)&rwsem.rtmutex;
	struct lockcon_wait *wait;

	boot();
	wait = lockcon_tracker_begin(TASK, inner, LOCKCON_TYPE_RT_MUTEX, 0);
	wait->flags |= LOCKCON_IN_HASH;
	lockcon_waiter_hash_add(inner, LOCKCON_TYPE_RT_MUTEX, 1);
	EXPECT(atomic_read(lockcon_waiter_bucket(inner)), 1);
	EXPECT(atomic_read(lockcon_waiter_bucket((unsigned long)&rwsem)), RT);

	end_wait(TASK, inner);
	for (int i = 0; i < 1 << LOCKCON_WAITER_HASH_BITS; i++)
		EXPECT(atomic_read(&lockcon_waiter_hash[i]), 0);
}

const struct test tracker_tests[] = {
	{ "tracker: nesting, interrupts and migration match the model", random_machine, 200 },
	{ "tracker: unpaired events are counted, and harm no other wait", unpaired_events, 1 },
	{ "tracker: nesting too deep is counted", too_deep, 1 },
	{ "tracker: only the outermost grace period counts", outermost_grace_period, 1 },
	{ "tracker: a MAYBE_FREE wait counts only if it slept itself", maybe_free_waits, 1 },
	{ "tracker: a clock that steps back gives 0", clock_steps_back, 1 },
	{ "tracker: an interrupt inside a probe is not counted twice", interrupt_in_probe, 1 },
	{ "tracker: more waiters than slots", more_tasks_than_slots, 5 },
	{ "tracker: a softirq may sleep only on PREEMPT_RT", sleeping_softirq, 1 },
	{ "tracker: an rt_mutex is in the waiter hash during its wait", hash_of_rt_mutex, 1 },
	{}
};

/* No wait here joins a queue. */
void lockcon_wait_dropped(struct lockcon_wait *wait)
{
	EXPECT(wait->queued, 0);
}
