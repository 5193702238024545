// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the stack of another task, to find where that task has stopped.
 *
 * stack_trace_save_tsk() alone will not do. It leaves out all of .sched.text, where
 * the frames are that tell a task in a lock from any other sleeper.
 *
 * RCU keeps a task_struct alive, but not the task's stack, which is freed at the
 * task's last context switch. Modules cannot put a reference to a stack, so they
 * cannot take one. Instead, the task's pi_lock is held: a task takes that lock to
 * become TASK_DEAD, and only a TASK_DEAD task loses its stack.
 */
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/string.h>
#ifdef CONFIG_X86
#include <asm/unwind.h>
#else
#include <asm/pointer_auth.h>
#endif

#include "lib/naming/symbol.h"
#include "lib/unwind/frame_class.h"
#include "lib/unwind/task_stack.h"

#define LOCK_TRIES	1000	/* on a stuck machine, a pi_lock may never come free */

#ifdef CONFIG_X86

/* Puts all of @task's return addresses in @ips, the scheduler's too. */
static unsigned int walk(struct task_struct *task, unsigned long *ips, unsigned int max)
{
	struct unwind_state state;
	unsigned int nr = 0;

	for (unwind_start(&state, task, NULL, NULL);
	     nr < max && !unwind_done(&state) && state.ip >= TASK_SIZE_MAX;
	     unwind_next_frame(&state))
		ips[nr++] = state.ip;
	return nr;
}

#else

/* The same, by frame records. A return probe's trampoline still hides its caller. */
static unsigned int walk(struct task_struct *task, unsigned long *ips, unsigned int max)
{
	unsigned long low = (unsigned long)task_stack_page(task), high = low + THREAD_SIZE;
	unsigned long fp = thread_saved_fp(task);
	unsigned int nr = 0;

	while (nr < max && fp >= low && fp <= high - 2 * sizeof(long) &&
	       IS_ALIGNED(fp, sizeof(long))) {
		const unsigned long *record = (unsigned long *)fp;

		ips[nr++] = ptrauth_strip_kernel_insn_pac(READ_ONCE_NOCHECK(record[1]));
		low = fp + 2 * sizeof(long);
		fp = READ_ONCE_NOCHECK(record[0]);
	}
	return nr;
}

#endif

/* A runnable task may get a CPU in mid-walk. The unwinders warn of that, if it is being traced. */
static bool may_walk_runnable(const struct task_struct *task)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	if (READ_ONCE(task->ret_stack))
		return false;
#endif
	return LOCKCON_MAY_UNWIND_RUNNABLE;
}

/* The caller holds the pi_lock, which also keeps a blocked task from being woken. */
static bool may_walk(struct task_struct *task)
{
	unsigned int state = READ_ONCE(task->__state);

	if (state == TASK_DEAD || READ_ONCE(task->on_cpu))
		return false;
	return may_walk_runnable(task) ||
	       (state != TASK_RUNNING && state != TASK_WAKING && !READ_ONCE(task->on_rq));
}

/* The task that this CPU is waking or switching to, with interrupts off; or NULL. */
static DEFINE_PER_CPU(const struct task_struct *, pinned);

/* Says that @task can neither run nor lose its stack, until this is called with NULL. */
void lockcon_stack_is_pinned(const struct task_struct *task)
{
	__this_cpu_write(pinned, task);
}

/* Calls @fn while @task is sure to have a stack. Returns 0 if it cannot be sure. */
unsigned int lockcon_with_stack_pinned(lockcon_stack_fn *fn, struct task_struct *task,
				       unsigned long *words, unsigned int nr_words)
{
	unsigned int tries, nr = 0;
	unsigned long flags;

	if (this_cpu_read(pinned) == task)
		return READ_ONCE(task->on_cpu) ? 0 : fn(task, words, nr_words);

	local_irq_save(flags);
	for (tries = 0; tries < LOCK_TRIES; tries++) {
		if (raw_spin_trylock(&task->pi_lock)) {
			if (may_walk(task))
				nr = fn(task, words, nr_words);
			raw_spin_unlock(&task->pi_lock);
			break;
		}
		cpu_relax();
	}
	local_irq_restore(flags);
	return nr;
}

/* A PI futex is an rt_mutex, but the lock is the user program's and not the kernel's. */
static bool waits_for_futex(const unsigned long *ips, unsigned int nr_locking)
{
	struct lockcon_ksym sym;

	while (nr_locking > 1 && !lockcon_is_locking_code(ips[nr_locking - 1]))
		nr_locking--;
	return lockcon_symbol_find(ips[nr_locking - 1], &sym) &&
	       str_has_prefix(sym.name, "rt_mutex_wait_proxy_lock");
}

static bool has_trampoline(const unsigned long *ips, unsigned int nr)
{
	while (nr--)
		if (lockcon_class_of(ips[nr]) == LOCKCON_CLASS_TRAMPOLINE)
			return true;
	return false;
}

/* Comes before another task is read, for lockcon_has_kept_still(). */
unsigned long lockcon_switches_of(const struct task_struct *task)
{
	unsigned long switches = READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);

	/* The count is read before anything else. */
	smp_rmb();
	return switches;
}

/* A task that has run is either still on its CPU, or has counted a switch. */
bool lockcon_has_kept_still(const struct task_struct *task, unsigned long switches)
{
	/* All was read before the task is seen to have kept still. */
	smp_rmb();
	/* Pairs with finish_task(), which follows the counting of a switch. */
	return !smp_load_acquire(&task->on_cpu) && switches == lockcon_switches_of(task);
}

/**
 * lockcon_task_stack - find where another task is
 * @task: which; the caller is in an RCU read-side section
 * @ips: receives its return addresses
 * @max: how many fit
 * @in_lock: set if it has stopped inside the locking code, whose frames are left out
 *
 * Return: how many there are; 0 if the task has exited, or was on a CPU meanwhile.
 */
unsigned int lockcon_task_stack(struct task_struct *task, unsigned long *ips, unsigned int max,
				bool *in_lock)
{
	unsigned long switches = lockcon_switches_of(task);
	unsigned int nr, first;

	nr = lockcon_with_stack_pinned(walk, task, ips, max);
	first = lockcon_locking_frames(ips, nr);
	*in_lock = first && !waits_for_futex(ips, first);

	if (IS_ENABLED(CONFIG_X86) || !has_trampoline(ips, nr)) {
		/* Outside the locking code, only the scheduler's own frame is of no interest. */
		first = min(first ?: 1, nr);
	} else {
		nr = lockcon_with_stack_pinned(lockcon_stack_trace_save_tsk, task, ips, max);
		first = lockcon_locking_frames(ips, nr);
		/* That walk omits .sched.text, but keeps a trampoline that called into it. */
		while (*in_lock && first < nr && !lockcon_is_caller(ips[first]))
			first++;
	}

	if (!lockcon_has_kept_still(task, switches)) {
		*in_lock = false;
		return 0;
	}
	memmove(ips, ips + first, (nr - first) * sizeof(*ips));
	return nr - first;
}
