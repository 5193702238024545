// SPDX-License-Identifier: GPL-2.0
/*
 * Takes and releases locks as the ftrace hook reports them: a call, perhaps a wait, and a
 * release. Each release must give back when and where its own hold began, or nothing.
 */
#include "core/held_locks.h"
#include "test.h"

#define NR_TASKS	6
#define NR_LOCKS	5
#define MAX_HOLDS	12
#define STEPS		20000
#define TASK		LOCKCON_CONTEXT_TASK
#define RT		IS_ENABLED(CONFIG_PREEMPT_RT)
#define LOCK		0x10000

struct known_hold {
	unsigned long lock;
	enum lockcon_type type;
	u64 start;
};

/* Its holds, from the oldest on. */
static struct thread {
	struct task_struct task;
	struct known_hold holds[MAX_HOLDS];
	unsigned int nr;
} threads[NR_TASKS];

static void start(void)
{
	if (lockcon_timing_holds())
		lockcon_held_stop();
	EXPECT(lockcon_held_start(), 0);
	for (int i = 0; i < NR_TASKS; i++)
		threads[i] = (struct thread){ .task.pid = i + 1 };
	current = &threads[0].task;
	shim_context = TASK;
}

/* Returns when the hold began, or 0 if it found no place. That time serves as its caller too. */
static u64 ask(unsigned long lock, enum lockcon_type type, bool may_move)
{
	struct lockcon_hold *hold = lockcon_held_claim(shim_context, lock, type, may_move);

	if (!hold)
		return 0;
	hold->start = ++shim_clock;
	hold->caller = shim_clock;
	if (may_move)
		lockcon_held_doubt(hold);
	return shim_clock;
}

static u64 take(unsigned long lock, enum lockcon_type type)
{
	return ask(lock, type, false);
}

static struct lockcon_taken give(unsigned long lock, enum lockcon_type type)
{
	return lockcon_held_take(shim_context, lock, type);
}

/* Returns when the wait ended. */
static u64 wait_for(unsigned long lock, enum lockcon_type type, unsigned int flags)
{
	struct lockcon_wait wait = { .lock = lock, .type = type, .context = shim_context };

	lockcon_held_wait_begins(&wait);
	shim_clock += 100;
	wait.flags = flags;
	lockcon_held_wait_ends(&wait);
	return shim_clock;
}

static unsigned int places_in_use(void)
{
	unsigned int cpu, i, nr = 0;

	for (i = 0; i < BIT(LOCKCON_HELD_BITS) + LOCKCON_HELD_REACH; i++)
		nr += !!lockcon_task_holds[i].owner;
	for_each_possible_cpu(cpu)
		for (i = 0; i < BIT(LOCKCON_HELD_CPU_BITS) + LOCKCON_HELD_REACH; i++)
			nr += !!per_cpu_ptr(lockcon_cpu_holds, cpu)[i].owner;
	return nr;
}

/* The index of the latest hold of @thread on @lock, or -1. */
static int latest(const struct thread *thread, unsigned long lock)
{
	int i = thread->nr;

	while (i-- && thread->holds[i].lock != lock)
		continue;
	return i;
}

static void random_lock(struct thread *thread)
{
	static const enum lockcon_type types[NR_LOCKS] = {
		LOCKCON_TYPE_MUTEX, LOCKCON_TYPE_SPINLOCK,
		/* These may be taken again by their holder. */
		LOCKCON_TYPE_RWLOCK_R, LOCKCON_TYPE_PCPU_SEM_R,
		RT ? LOCKCON_TYPE_RWLOCK_RT_R : LOCKCON_TYPE_RWSEM_R,
	};
	unsigned int i = below(NR_LOCKS);
	struct known_hold hold = { LOCK + 0x100 * (i + NR_LOCKS * below(2)), types[i] };

	if (thread->nr == MAX_HOLDS || (i < 2 && latest(thread, hold.lock) >= 0))
		return;
	hold.start = ask(hold.lock, hold.type, true);
	if (!below(8)) {
		wait_for(hold.lock, hold.type, LOCKCON_FAILED);
		return;
	}
	if (!below(4))
		hold.start = wait_for(hold.lock, hold.type, 0);
	thread->holds[thread->nr++] = hold;
}

/* Locks are released in any order, but the holds on one lock from the innermost out. */
static void random_unlock(struct thread *thread)
{
	int i = latest(thread, thread->holds[below(thread->nr)].lock);
	struct known_hold *hold = &thread->holds[i];
	struct lockcon_taken taken = give(hold->lock, hold->type);

	EXPECT(taken.start, hold->start);
	EXPECT(taken.caller == hold->start || taken.caller == hold->start - 100, true);
	EXPECT(taken.taker, 0);
	memmove(hold, hold + 1, (--thread->nr - i) * sizeof(*hold));
}

static void random_holds(void)
{
	unsigned int held = 0;

	start();
	for (int step = 0; step < STEPS; step++) {
		struct thread *thread = &threads[below(NR_TASKS)];

		current = &thread->task;
		this_cpu = below(nr_cpu_ids);
		if (below(5) < 3)
			random_lock(thread);
		else if (thread->nr)
			random_unlock(thread);
	}
	for (int i = 0; i < NR_TASKS; i++)
		held += threads[i].nr;
	EXPECT(places_in_use(), held);
	EXPECT(losses(LOCKCON_LOSS_HOLD), 0);
}

/* The scheduler takes its lock in one task, and releases it in the next. */
static void owned_by_cpu(void)
{
	u64 starts[nr_cpu_ids][LOCKCON_NR_CONTEXTS];

	start();
	for_each_possible_cpu(this_cpu)
		for (shim_context = 0; shim_context < LOCKCON_NR_CONTEXTS; shim_context++)
			starts[this_cpu][shim_context] = take(LOCK, LOCKCON_TYPE_RWLOCK_R);

	current = &threads[1].task;
	for_each_possible_cpu(this_cpu)
		for (shim_context = 0; shim_context < LOCKCON_NR_CONTEXTS; shim_context++)
			EXPECT(give(LOCK, LOCKCON_TYPE_RWLOCK_R).start,
			       starts[this_cpu][shim_context]);
	EXPECT(places_in_use(), 0);
}

/* The outer hold may be the task's while the inner one is the CPU's, or the other way round. */
static void readers_in_both_tables(void)
{
	for (int outer_moves = 0; outer_moves < 2; outer_moves++) {
		u64 outer, inner;

		start();
		outer = ask(LOCK, LOCKCON_TYPE_RWLOCK_R, outer_moves);
		inner = ask(LOCK, LOCKCON_TYPE_RWLOCK_R, !outer_moves);
		EXPECT(give(LOCK, LOCKCON_TYPE_RWLOCK_R).start, inner);
		EXPECT(give(LOCK, LOCKCON_TYPE_RWLOCK_R).start, outer);
	}
}

/* The outermost hold is not in its first place, and that place falls free between the reads. */
static void displaced_reader(void)
{
	unsigned long other = LOCK + 8, owner;
	u64 starts[4];
	int i;

	start();
	owner = lockcon_task_owner(LOCKCON_TYPE_PCPU_SEM_R);
	while (lockcon_held_home(owner, other) != lockcon_held_home(owner, LOCK))
		other += 8;
	take(other, LOCKCON_TYPE_MUTEX);
	for (i = 0; i < 4; i++) {
		if (i == 2)
			give(other, LOCKCON_TYPE_MUTEX);
		starts[i] = take(LOCK, LOCKCON_TYPE_PCPU_SEM_R);
	}
	while (i--)
		EXPECT(give(LOCK, LOCKCON_TYPE_PCPU_SEM_R).start, starts[i]);
}

static void nested_too_deep(void)
{
	u64 starts[LOCKCON_HELD_MAX_NESTED + 5], timed = 0;
	int i, nr = LOCKCON_HELD_MAX_NESTED + 5;

	start();
	for (i = 0; i < nr; i++)
		starts[i] = take(LOCK, LOCKCON_TYPE_RWLOCK_R);
	while (i--) {
		u64 began = give(LOCK, LOCKCON_TYPE_RWLOCK_R).start;

		EXPECT(began ?: starts[i], starts[i]);
		timed += !!began;
	}
	EXPECT(timed > 0 && timed < nr, true);
	EXPECT(losses(LOCKCON_LOSS_HOLD), nr - timed);
	EXPECT(places_in_use(), 0);
}

static void semaphores(void)
{
	static struct task_struct spinners[1000];
	struct task_struct *spinner;
	struct lockcon_taken taken;
	unsigned long lock;
	u64 starts[3], inside;

	start();
	/* The spinlock inside a semaphore has the semaphore's address. Make their places meet. */
	for (int tries = 0;; tries++) {
		EXPECT(tries < BIT(22), true);
		current = &spinners[below(1000)];
		lock = LOCK + 8 * below(BIT(20));
		if (lockcon_held_home(lockcon_task_owner(LOCKCON_TYPE_SPINLOCK), lock) ==
		    lockcon_task_holds + hash_32(lock, LOCKCON_HELD_BITS))
			break;
	}
	spinner = current;
	inside = ask(lock, LOCKCON_TYPE_SPINLOCK, true);
	for (int i = 0; i < 3; i++) {
		current = &threads[i].task;
		starts[i] = take(lock, LOCKCON_TYPE_SEMAPHORE);
	}

	/* A task gives up its own hold first, and then the oldest of the others. */
	current = &threads[1].task;
	for (int i = 0; i < 3; i++) {
		int whose = i < 2 ? 1 - i : i;

		taken = give(lock, LOCKCON_TYPE_SEMAPHORE);
		EXPECT(taken.start, starts[whose]);
		EXPECT(taken.taker, i ? threads[whose].task.pid : 0);
	}
	EXPECT(give(lock, LOCKCON_TYPE_SEMAPHORE).start, 0);

	current = spinner;
	EXPECT(give(lock, LOCKCON_TYPE_SPINLOCK).start, inside);
	EXPECT(places_in_use(), 0);
}

static void semaphore_taken_twice(void)
{
	struct lockcon_wait wait = { .lock = LOCK, .type = LOCKCON_TYPE_SEMAPHORE };
	u64 first, second;

	start();
	first = take(LOCK, LOCKCON_TYPE_SEMAPHORE);
	take(LOCK, LOCKCON_TYPE_SEMAPHORE);
	wait_for(LOCK, LOCKCON_TYPE_SEMAPHORE, LOCKCON_FAILED);
	take(LOCK, LOCKCON_TYPE_SEMAPHORE);
	lockcon_held_wait_begins(&wait);

	/* A call that is still waiting has no hold for another task to end. */
	current = &threads[1].task;
	EXPECT(give(LOCK, LOCKCON_TYPE_SEMAPHORE).start, first);
	EXPECT(give(LOCK, LOCKCON_TYPE_SEMAPHORE).start, 0);

	current = &threads[0].task;
	second = ++shim_clock;
	lockcon_held_wait_ends(&wait);
	EXPECT(give(LOCK, LOCKCON_TYPE_SEMAPHORE).start, second);
	EXPECT(places_in_use(), 0);
}

/* As when one task freezes a filesystem, and another thaws it. */
static void writer_released_by_another(void)
{
	struct rw_semaphore sem = { .count = 1, .owner = (long)&threads[0].task };
	unsigned long lock = (unsigned long)&sem;
	struct lockcon_taken taken;
	u64 frozen, written;

	start();
	frozen = take(LOCK, LOCKCON_TYPE_PCPU_SEM_W);
	written = take(lock, LOCKCON_TYPE_RWSEM_W);
	current = &threads[1].task;
	taken = give(LOCK, LOCKCON_TYPE_PCPU_SEM_W);
	EXPECT(taken.start, frozen);
	EXPECT(taken.taker, threads[0].task.pid);

	/* An RT rwsem has no such owner field. */
	EXPECT(give(lock, LOCKCON_TYPE_RWSEM_W).start, RT ? 0 : written);
	EXPECT(places_in_use(), RT);
}

/* Which reader's hold has ended is not known, so it is a loss once no reader is left. */
static void reader_released_by_another(void)
{
	struct rw_semaphore sem = { .count = 2 << 8, .owner = (long)&threads[0].task | 1 };
	unsigned long lock = (unsigned long)&sem;

	start();
	take(lock, LOCKCON_TYPE_RWSEM_R);
	current = &threads[1].task;
	EXPECT(give(lock, LOCKCON_TYPE_RWSEM_R).start, 0);
	EXPECT(places_in_use(), 1);
	sem.count = 1 << 8;
	EXPECT(give(lock, LOCKCON_TYPE_RWSEM_R).start, 0);
	EXPECT(places_in_use(), RT);
	EXPECT(losses(LOCKCON_LOSS_HOLD), !RT);
}

static void unseen_release(void)
{
	u64 again;

	start();
	take(LOCK, LOCKCON_TYPE_MUTEX);
	again = take(LOCK, LOCKCON_TYPE_MUTEX);
	EXPECT(losses(LOCKCON_LOSS_HOLD), 1);
	EXPECT(give(LOCK, LOCKCON_TYPE_MUTEX).start, again);

	/* This time the lock is taken again by a trylock, whose release ends no hold. */
	take(LOCK, LOCKCON_TYPE_MUTEX);
	EXPECT(lockcon_held_forget(TASK, LOCK, LOCKCON_TYPE_MUTEX), true);
	EXPECT(lockcon_held_forget(TASK, LOCK, LOCKCON_TYPE_MUTEX), false);
	EXPECT(losses(LOCKCON_LOSS_HOLD), 2);
	EXPECT(give(LOCK, LOCKCON_TYPE_MUTEX).start, 0);
	EXPECT(places_in_use(), 0);
}

/* Asks for a lock, is switched out @switches times, and returns when the hold is said to begin. */
static u64 preempted(enum lockcon_type type, unsigned int switches)
{
	ask(LOCK, type, true);
	current->nivcsw += switches;
	this_cpu = (this_cpu + 1) % nr_cpu_ids;
	shim_clock += 8000;
	current->sched_info.last_arrival = shim_clock;
	shim_clock += 30;
	return give(LOCK, type).start;
}

/* Without CONFIG_SCHED_INFO, nothing says when the task came back, and the hold is lost. */
static void preempted_before_lock(void)
{
	bool known = IS_ENABLED(CONFIG_SCHED_INFO);
	u64 began;

	start();
	began = preempted(LOCKCON_TYPE_SPINLOCK, 3);
	EXPECT(began, known ? shim_clock - 30 : 0);
	began = preempted(LOCKCON_TYPE_MUTEX, 1);
	EXPECT(began, known ? shim_clock - 30 : 0);
	/* The second switch may have come while the task had the mutex. */
	EXPECT(preempted(LOCKCON_TYPE_MUTEX, 2), 0);
	EXPECT(losses(LOCKCON_LOSS_HOLD), known ? 1 : 3);
	EXPECT(places_in_use(), 0);
}

/* The writer of an RT rwsem waits for the rt_mutex inside it. */
static void wait_for_inner_lock(void)
{
	u64 asked, got;

	start();
	asked = take(LOCK, LOCKCON_TYPE_RWLOCK_RT_W);
	got = wait_for(LOCK + offsetof(struct rwbase_rt, rtmutex), LOCKCON_TYPE_RT_MUTEX, 0);
	EXPECT(give(LOCK, LOCKCON_TYPE_RWLOCK_RT_W).start, RT ? got : asked);
}

static void more_holds_than_places(void)
{
	static u64 starts[2 << LOCKCON_HELD_BITS];
	unsigned int i, nr = 2 << LOCKCON_HELD_BITS, placed = 0;

	start();
	for (i = 0; i < nr; i++) {
		starts[i] = take(LOCK + 64 * i, LOCKCON_TYPE_MUTEX);
		placed += !!starts[i];
	}
	EXPECT(placed > nr * 4 / 10 && placed == places_in_use(), true);
	EXPECT(losses(LOCKCON_LOSS_HOLD), nr - placed);
	for (i = 0; i < nr; i++)
		EXPECT(give(LOCK + 64 * i, LOCKCON_TYPE_MUTEX).start, starts[i]);
	EXPECT(places_in_use(), 0);
}

static void short_of_memory(void)
{
	for (int nth = 1; nth <= 2; nth++) {
		shim_failing_allocation = nth;
		EXPECT(lockcon_held_start(), -ENOMEM);
		EXPECT(lockcon_timing_holds(), false);
	}
	start();
}

const struct test held_tests[] = {
	{ "held: nested reads, waits and migration match the model", random_holds, 10 },
	{ "held: a spinning lock belongs to a context of a CPU", owned_by_cpu, 1 },
	{ "held: a nested reader finds its outer hold in either table", readers_in_both_tables, 1 },
	{ "held: nested reads stay in order when a nearer place falls free", displaced_reader, 1 },
	{ "held: reads nested too deep are counted, and never mismatched", nested_too_deep, 1 },
	{ "held: any task may release a semaphore", semaphores, 1 },
	{ "held: one task may hold a semaphore twice", semaphore_taken_twice, 1 },
	{ "held: a writer's hold ends when another task releases it",
	  writer_released_by_another, 1 },
	{ "held: a reader's hold that another task ends is not timed",
	  reader_released_by_another, 1 },
	{ "held: a hold whose release was not seen is a loss", unseen_release, 1 },
	{ "held: time off the CPU before the lock is not held time", preempted_before_lock, 1 },
	{ "held: a wait for an RT lock's rt_mutex puts off the hold", wait_for_inner_lock, 1 },
	{ "held: more holds than places", more_holds_than_places, 1 },
	{ "held: it starts with both tables or with neither", short_of_memory, 1 },
	{}
};
