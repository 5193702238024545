// SPDX-License-Identifier: GPL-2.0
/*
 * Copies a task's user registers and the top of its user stack, for the reader to unwind.
 *
 * The copy is made in the task's address space and without faults, so it needs no mmap_lock, which
 * may be the lock that is stuck.
 *
 * Unwinding is slow, so the copies are rate-limited by a leaky bucket that favours long waits.
 * Each copy adds COST_NS to a backlog, which drains in real time. A wait gets a copy only if it
 * is at least 1/WEIGHT as long as the backlog. A stream of like waits thus gets 10 copies a
 * second, and never keeps out a wait that is 2.5 ms longer than those.
 */
#include <linux/fs_struct.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/pid.h>
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/wait.h"
#include "lib/objects/peek.h"
#include "lib/unwind/task_stack.h"
#include "lib/user/call.h"
#include "lib/user/hotplug.h"
#include "lib/user/user_stacks.h"

#define NR_SLOTS	512
#define LEAST_NS	NSEC_PER_MSEC
#define COST_NS		(100 * NSEC_PER_MSEC)
#define WEIGHT		40
#define BURST		8	/* copies at once of tasks that are not held up */
#define MAX_GENERATIONS	8	/* in the search for a process with the same root */

static_assert(sizeof(struct lockcon_user_stack) == LOCKCON_MAX_RECORD_SIZE);

#ifdef CONFIG_X86

#define is_64_bit(regs)	user_64bit_mode(regs)

static void copy_registers(u64 *to, const struct pt_regs *regs)
{
	const u64 by_number[] = {
		regs->ax, regs->dx, regs->cx, regs->bx, regs->si, regs->di, regs->bp, regs->sp,
		regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13, regs->r14,
		regs->r15,
	};

	memcpy(to, by_number, sizeof(by_number));
}

#else

#define is_64_bit(regs)	(!compat_user_mode(regs))

static void copy_registers(u64 *to, const struct pt_regs *regs)
{
	memcpy(to, regs->regs, sizeof(regs->regs));
	to[ARRAY_SIZE(regs->regs)] = regs->sp;
}

#endif

/*
 * Copies the registers of @task, whose kernel stack must stay alive, to the struct
 * lockcon_user_stack at @words. In exec and exit, they may belong to memory that the task has given
 * up. Returns whether they are of use. The signature is that of lockcon_stack_fn.
 */
static unsigned int copy_state(struct task_struct *task, unsigned long *words, unsigned int unused)
{
	struct lockcon_user_stack *copy = (void *)words;
	struct pt_regs *regs = task_pt_regs(task);

	if (task->mm != current->mm || task->flags & PF_EXITING || task->in_execve ||
	    !user_mode(regs) || !is_64_bit(regs))
		return false;
	copy->ip = instruction_pointer(regs);
	copy->sp = user_stack_pointer(regs);
	copy_registers(copy->registers, regs);
	return true;
}

/* Returns how many of @max bytes were copied. A page that is not present ends the copy. */
static size_t copy_memory(u8 *to, size_t old_size, unsigned long from, size_t max)
{
	size_t done, size;

	for (done = 0; done < max; done += size) {
		size = min_t(size_t, PAGE_SIZE - offset_in_page(from + done), max - done);
		if (copy_from_user_nofault(to + done, (void __user *)(from + done), size))
			break;
	}
	/* The reader is not to have what is left of an earlier stack. */
	if (old_size > done)
		memset(to + done, 0, old_size - done);
	return done;
}

/* One frame of Java's write() has 8 KiB. But a copy at every wait must be quick. */
static void copy_stack(const struct lockcon_user_view *view, struct lockcon_user_stack *copy)
{
	copy->size = copy_memory(copy->stack, copy->size, copy->sp, sizeof(copy->stack));
	copy->more_size = copy_memory(copy->more, copy->more_size, copy->sp + copy->size,
				      !view->every && copy->size == sizeof(copy->stack) ?
				      sizeof(copy->more) : 0);
}

/*
 * The root directory of @task, as pointers that are only compared; zeroes if it has none. RCU keeps
 * @task alive, but an exit or an unshare() frees its fs_struct at once.
 */
static struct path root_of(struct task_struct *task)
{
	struct fs_struct *fs = READ_ONCE(task->fs);
	struct path root;

	return fs && lockcon_peek(root, fs->root) ? root : (struct path){};
}

static bool has_root(struct task_struct *task, const struct path *root)
{
	const struct path own = root_of(task);

	return path_equal(&own, root);
}

/* A copy's root field: the pid of a process with @own's root, or 0 if that is the reader's. */
static u32 root_holder(const struct lockcon_user_view *view, struct task_struct *own)
{
	const struct path root = root_of(own);
	struct task_struct *task = own, *parent;
	unsigned int i;

	if (path_equal(&root, &view->root))
		return 0;
	/* As in describe_process(), the link to a parent is valid until the task is reaped. */
	for (i = 0; i < MAX_GENERATIONS && task->pid && pid_alive(task); i++, task = parent) {
		parent = rcu_dereference_check(task->real_parent, rcu_read_lock_sched_held());
		if (!has_root(parent, &root) || !task_tgid_nr_ns(parent, view->pid_ns))
			break;
	}
	return task_tgid_nr_ns(task, view->pid_ns) ?: task_tgid_nr_ns(own, view->pid_ns);
}

/* For the current task as the reader. */
struct lockcon_user_view lockcon_user_view_of(struct pid_namespace *pid_ns)
{
	return (struct lockcon_user_view){ pid_ns, root_of(current) };
}

/*
 * Needs RCU or preemption off, and the address space of @task. Returns false if @task has no user
 * stack, or if it is another task and has run meanwhile.
 */
bool lockcon_user_stack_copy(const struct lockcon_user_view *view, struct task_struct *task,
			     u64 now, struct lockcon_user_stack *copy)
{
	unsigned long switches = lockcon_switches_of(task);

	if (!(task == current ? copy_state(task, (unsigned long *)copy, 0) :
	      lockcon_with_stack_pinned(copy_state, task, (unsigned long *)copy, 0)))
		return false;
	copy->missed = 0;
	copy->pid = task_tgid_nr_ns(task, view->pid_ns);
	copy->time = now;
	copy->start_stack = data_race(current->mm->start_stack);	/* prctl() may set it */
	copy->cpu_onlined = lockcon_cpu_onlined();
	copy->root = root_holder(view, task);
	copy_stack(view, copy);
	return task == current || lockcon_has_kept_still(task, switches);
}

/*
 * Gives the current kernel thread the address space of @task, to which it holds a reference.
 * Returns false if that cannot be had at once. Otherwise lockcon_return_mm() must follow.
 */
bool lockcon_borrow_mm(struct task_struct *task)
{
	struct mm_struct *mm;

	/* get_task_mm() would wait for this lock, which may be the one that is stuck. */
	if (!spin_trylock(&task->alloc_lock))
		return false;
	mm = task->flags & PF_KTHREAD ? NULL : task->mm;
	if (mm)
		mmget(mm);
	spin_unlock(&task->alloc_lock);
	if (mm)
		kthread_use_mm(mm);
	return mm;
}

void lockcon_return_mm(void)
{
	struct mm_struct *mm = current->mm;

	kthread_unuse_mm(mm);
	/* The last reference would tear the address space down, which can take long. */
	mmput_async(mm);
}

/* Whether a wait of @length would get a copy at @now. */
bool lockcon_user_stack_is_due(const struct lockcon_user_stacks *stacks, enum lockcon_party party,
			       u64 length, u64 now)
{
	u64 backlog = lockcon_elapsed(now, READ_ONCE(stacks->busy_until[party]));

	if (party >= LOCKCON_SLEEPER)
		return backlog < BURST * COST_NS;
	return stacks->view.every || (length >= LEAST_NS && length >= backlog / WEIGHT);
}

/**
 * lockcon_user_stack_of - copy a user stack, if the rate limit allows; needs RCU or preemption off
 * @stacks: for which reader
 * @task: the current task, or else a sleeper whose address space the current one has borrowed
 * @party: whose allowance is used
 * @length: for how long @task has waited, or has kept another task waiting
 * @now: the time
 *
 * Return: an id for a key, or 0.
 */
u32 lockcon_user_stack_of(struct lockcon_user_stacks *stacks, struct task_struct *task,
			  enum lockcon_party party, u64 length, u64 now)
{
	struct lockcon_user_stack *copy;
	struct lockcon_ticket ticket;

	if (!lockcon_user_stack_is_due(stacks, party, length, now) || !current->mm ||
	    !lockcon_is_user_task(task))
		return 0;
	copy = lockcon_mailbox_claim(&stacks->box, NR_SLOTS, &ticket);
	if (!copy && stacks->view.every)
		atomic_inc(&stacks->missed);
	if (!copy)
		return stacks->view.every ? LOCKCON_USER_STACK_MISSED : 0;
	if (!lockcon_user_stack_copy(&stacks->view, task, now, copy)) {
		lockcon_mailbox_cancel(&stacks->box, ticket);
		return 0;
	}
	/* Two CPUs may both take the last of the allowance, which does no harm. */
	if (!stacks->view.every || party >= LOCKCON_SLEEPER)
		WRITE_ONCE(stacks->busy_until[party],
			   max(now, READ_ONCE(stacks->busy_until[party])) + COST_NS);
	copy->id = ticket.serial;
	lockcon_mailbox_post(&stacks->box, ticket);
	return ticket.serial;
}

/* Puts the count of missed stacks into the first record. Only the reader touches a posted one. */
void lockcon_user_stacks_prepare_fetch(struct lockcon_user_stacks *stacks)
{
	struct lockcon_ticket ticket = {};
	struct lockcon_user_stack *first = lockcon_mailbox_find_posted(&stacks->box, &ticket);

	if (first)
		first->missed += atomic_xchg(&stacks->missed, 0);
}

struct lockcon_user_stacks *lockcon_user_stacks_new(struct pid_namespace *pid_ns, bool every)
{
	struct lockcon_user_stacks *stacks = kvzalloc(sizeof(*stacks), GFP_KERNEL);

	if (!stacks)
		return NULL;
	stacks->view = lockcon_user_view_of(pid_ns);
	stacks->view.every = every;
	if (!lockcon_mailbox_init(&stacks->box, NR_SLOTS, sizeof(struct lockcon_user_stack)))
		return stacks;
	lockcon_user_stacks_free(stacks);
	return NULL;
}

void lockcon_user_stacks_free(struct lockcon_user_stacks *stacks)
{
	if (stacks)
		lockcon_mailbox_free(&stacks->box);
	kvfree(stacks);
}
