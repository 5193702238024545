/* SPDX-License-Identifier: GPL-2.0 */
/* Inline here are the usual switch and the usual wakeup: those that have missed no instant. */
#ifndef LOCKCON_SINKS_SAMPLER_SWITCHES_H
#define LOCKCON_SINKS_SAMPLER_SWITCHES_H

#include "core/task_slot.h"
#include "core/task_state.h"
#include "core/ticks.h"
#include "lib/store/tasks.h"
#include "lib/unwind/frame.h"
#include "sinks/sampler/cpus.h"

/* These need the recursion guard. */
void lockcon_sample_switch(struct task_struct *next, unsigned int prev_state, unsigned long group);
void lockcon_sample_waking(enum lockcon_context context, struct task_struct *task, dev_t device,
			   const struct lockcon_frame *from);

/* @prev_state is TASK_RUNNING if @prev stays runnable. False if the switch needs more work. */
static __always_inline bool lockcon_switch_quickly(const struct task_struct *prev,
						   const struct task_struct *next,
						   unsigned int prev_state)
{
	u64 latest = lockcon_latest_instant();
	struct lockcon_task *entry;

	if (unlikely(__this_cpu_read(lockcon_cpus.switched) != latest))
		return false;
	if (next->pid) {
		entry = lockcon_task_home(next);
		if (unlikely(READ_ONCE(entry->task) != next || READ_ONCE(entry->since) != latest ||
			     READ_ONCE(entry->state) > LOCKCON_TASK_ASLEEP))
			return false;
		WRITE_ONCE(entry->state, 0);
	}
	if (prev->pid) {
		entry = lockcon_task_home(prev);
		if (unlikely(READ_ONCE(entry->task) != prev || lockcon_task_throttled(prev)))
			return false;
		if (prev_state == TASK_RUNNING) {
			WRITE_ONCE(entry->state, LOCKCON_TASK_PREEMPTED);
			entry->cpu = raw_smp_processor_id();
		} else if (likely(prev_state & (TASK_INTERRUPTIBLE | TASK_NOLOAD)) &&
			   likely(!lockcon_may_have_slot(prev))) {
			WRITE_ONCE(entry->left, lockcon_ticks());
			WRITE_ONCE(entry->state, LOCKCON_TASK_ASLEEP);
		} else {
			return false;
		}
		WRITE_ONCE(entry->since, latest);
	}
	__this_cpu_write(lockcon_cpus.busy, !!next->pid);
	return true;
}

/* Likewise. A kernel thread may be about to pass on an I/O completion. */
static __always_inline bool lockcon_wake_quickly(const struct task_struct *task)
{
	struct lockcon_task *entry = lockcon_task_home(task);

	/* The task may be changing its other flags. */
	if (unlikely(READ_ONCE(entry->task) != task || data_race(task->flags) & PF_KTHREAD ||
		     READ_ONCE(entry->state) != LOCKCON_TASK_ASLEEP ||
		     READ_ONCE(entry->since) != lockcon_latest_instant() ||
		     lockcon_ticks() >= READ_ONCE(lockcon_instants.next_ticks)))
		return false;
	WRITE_ONCE(entry->state, 0);
	return true;
}

#endif /* LOCKCON_SINKS_SAMPLER_SWITCHES_H */
