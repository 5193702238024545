// SPDX-License-Identifier: GPL-2.0
/*
 * Takes the user stack of a sleeping task, which can only be read in that task's address space
 * without taking mmap_lock. For a sleep that has ended, an interrupt does that just after the
 * switch back to the task. For one that goes on, the sampler's thread borrows the address space.
 */
#include <linux/irq_work.h>
#include <linux/uaccess.h>

#include "core/guard.h"
#include "lib/user/user_stacks.h"
#include "sinks/sampler/user.h"

/* The task that a CPU is switching to, which is only compared, and when its sleep began. */
struct arrival {
	struct irq_work work;
	const struct task_struct *task;
	u64 began;
	enum lockcon_party party;
};

static DEFINE_PER_CPU(struct arrival, arrivals);

/* Whether @rec wants the stack of @task now, for a sleep of @length. */
bool lockcon_wants_user_stack(const struct lockcon_recording *rec, struct task_struct *task,
			      enum lockcon_party party, u64 length, u64 now)
{
	if (!rec->user_stacks || !lockcon_user_stack_is_due(rec->user_stacks, party, length, now))
		return false;
	if (party == LOCKCON_WAITER)
		return lockcon_gets_details(rec->stream, length);
	return lockcon_follows_choices(rec) && lockcon_filter_watches(&rec->filter, task);
}

/* Needs the recursion guard, and @task's address space. */
static void sample_stack(struct task_struct *task, enum lockcon_party party, u64 began)
{
	const struct lockcon_recording *rec;
	u64 now = lockcon_now(), length = lockcon_elapsed(began, now);

	lockcon_for_each_stream(rec) {
		struct lockcon_draft *draft;
		u32 id;

		if (!lockcon_wants_user_stack(rec, task, party, length, now))
			continue;
		draft = lockcon_draft(rec, LOCKCON_SAMPLE_USER_STACK, began, now);
		id = lockcon_user_stack_of(rec->user_stacks, task, party, length, now);
		if (!id || id == LOCKCON_USER_STACK_MISSED)
			continue;
		lockcon_draft_task(rec, draft, LOCKCON_CONTEXT_TASK, task);
		draft->raw.sample.key.user_stack = id;
		lockcon_draft_send(rec, draft);
	}
}

static void after_switch(struct irq_work *work)
{
	const struct arrival *arrival = container_of(work, struct arrival, work);
	enum lockcon_context context;

	if (arrival->task != current || !lockcon_enter(&context))
		return;
	/* Otherwise access_ok() warns in an interrupt, on some kernels. */
	pagefault_disable();
	sample_stack(current, arrival->party, arrival->began);
	pagefault_enable();
	lockcon_leave(context);
}

/* For the switch to @next, whose sleep began at @began and has got a sample. */
void lockcon_user_stack_after_switch(struct task_struct *next, enum lockcon_party party, u64 began)
{
	struct arrival *arrival = this_cpu_ptr(&arrivals);
	const struct lockcon_recording *rec;
	u64 now = lockcon_now(), length = lockcon_elapsed(began, now);

	lockcon_for_each_stream(rec) {
		if (!next->mm || !lockcon_wants_user_stack(rec, next, party, length, now))
			continue;
		arrival->task = next;
		arrival->began = began;
		arrival->party = party;
		irq_work_queue(&arrival->work);
		return;
	}
}

/* For the sampler's thread, which holds a reference to @task. It may sleep. */
void lockcon_user_stack_of_sleeper(struct task_struct *task, enum lockcon_party party, u64 began)
{
	enum lockcon_context context;

	if (!lockcon_borrow_mm(task))
		return;
	rcu_read_lock();
	if (lockcon_enter(&context)) {
		sample_stack(task, party, began);
		lockcon_leave(context);
	}
	rcu_read_unlock();
	lockcon_return_mm();
}

/* For an interrupt of the current task, at an instant. Returns an id for a key of @rec's, or 0. */
u32 lockcon_user_stack_of_runner(const struct lockcon_recording *rec)
{
	u64 now = lockcon_now();
	u32 id;

	if (!lockcon_wants_user_stack(rec, current, LOCKCON_RUNNER, 0, now))
		return 0;
	/* As in after_switch(). */
	pagefault_disable();
	id = lockcon_user_stack_take(rec->user_stacks, LOCKCON_RUNNER, 0, now);
	pagefault_enable();
	return id;
}

void lockcon_user_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(arrivals, cpu).work = IRQ_WORK_INIT_HARD(after_switch);
}

/* The scheduler's probes have stopped. */
void lockcon_user_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(arrivals, cpu).work);
}
