// SPDX-License-Identifier: GPL-2.0
/*
 * Copies a task's user registers and the top of its user stack, for the reader to unwind.
 *
 * Only the task itself can read its memory without mmap_lock, which may be the lock that is stuck.
 * A sleep may never end, and a task that is being switched back in does not have its memory yet.
 * So a sleeper's stack is copied as the sleep begins, and is held in the mailbox. It is posted if
 * the sleep proves to be long: when the task runs again, or when the reader finds it still there.
 *
 * Unwinding is slow, so the copies are rate-limited by a leaky bucket that favours long waits.
 * Each copy adds COST_NS to a backlog, which drains in real time. A wait gets a copy only if it
 * is at least 1/WEIGHT as long as the backlog. A stream of like waits thus gets 50 copies a
 * second, and never keeps out a wait that is 2.5 ms longer than those.
 */
#include <linux/fs_struct.h>
#include <linux/mm.h>
#include <linux/pid.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/wait.h"
#include "lib/objects/peek.h"
#include "lib/user/call.h"
#include "lib/user/hotplug.h"
#include "lib/user/user_stacks.h"

#define NR_SLOTS	512
#define NR_HELD_SLOTS	384	/* the rest are left for holders, however many tasks sleep */
#define LEAST_NS	NSEC_PER_MSEC
#define OLD_NS		(20 * NSEC_PER_MSEC)
#define COST_NS		(20 * NSEC_PER_MSEC)
#define WEIGHT		8
#define MAX_GENERATIONS	8	/* in the search for a process with the same root */

static_assert(sizeof(struct lockcon_user_stack) == 8192);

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

/* In exec and exit, the registers may belong to memory that the task has given up. */
static bool has_user_stack(void)
{
	struct pt_regs *regs = task_pt_regs(current);

	return lockcon_is_user_task(current) && current->mm && !(current->flags & PF_EXITING) &&
	       !current->in_execve && user_mode(regs) && is_64_bit(regs);
}

/* A page that is not present ends the copy. */
static void copy_stack(struct lockcon_user_stack *copy)
{
	size_t old_size = copy->size, size;

	for (copy->size = 0; copy->size < sizeof(copy->stack); copy->size += size) {
		unsigned long from = copy->sp + copy->size;

		size = min_t(size_t, PAGE_SIZE - offset_in_page(from),
			     sizeof(copy->stack) - copy->size);
		if (copy_from_user_nofault(copy->stack + copy->size, (void __user *)from, size))
			break;
	}
	/* The reader is not to have what is left of a stack that was dropped. */
	if (old_size > copy->size)
		memset(copy->stack + copy->size, 0, old_size - copy->size);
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

/* The root field of a copy of the current task's stack. */
static u32 root_holder(const struct lockcon_user_stacks *stacks)
{
	const struct path root = root_of(current);
	struct task_struct *task = current, *parent;
	unsigned int i;

	if (path_equal(&root, &stacks->root))
		return 0;
	/* As in describe_process(), the link to a parent is valid until the task is reaped. */
	for (i = 0; i < MAX_GENERATIONS && task->pid && pid_alive(task); i++, task = parent) {
		parent = rcu_dereference_check(task->real_parent, rcu_read_lock_sched_held());
		if (!has_root(parent, &root) || !task_tgid_nr_ns(parent, stacks->pid_ns))
			break;
	}
	return task_tgid_nr_ns(task, stacks->pid_ns) ?: task_tgid_nr_ns(current, stacks->pid_ns);
}

/* Claims one of the first @nr slots for the current task's stack. False if that fails. */
static bool fill(struct lockcon_user_stacks *stacks, unsigned int nr, u64 now,
		 struct lockcon_ticket *ticket)
{
	struct lockcon_user_stack *copy = lockcon_mailbox_claim(&stacks->box, nr, ticket);
	struct pt_regs *regs = task_pt_regs(current);

	if (!copy)
		return false;
	copy->id = ticket->serial;
	copy->missed = 0;
	copy->pid = task_tgid_nr_ns(current, stacks->pid_ns);
	/* post_old() may still be looking at the slot's last record. */
	WRITE_ONCE(copy->time, now);
	copy->ip = instruction_pointer(regs);
	copy->sp = user_stack_pointer(regs);
	copy->start_stack = data_race(current->mm->start_stack);	/* prctl() may set it */
	copy->cpu_onlined = lockcon_cpu_onlined();
	copy->root = root_holder(stacks);
	copy_registers(copy->registers, regs);
	copy_stack(copy);
	return true;
}

/* Two CPUs may both take the last of the allowance, which does no harm. */
static bool is_allowed(struct lockcon_user_stacks *stacks, enum lockcon_party party, u64 length,
		       u64 now)
{
	u64 backlog = lockcon_elapsed(now, READ_ONCE(stacks->busy_until[party]));

	if (stacks->every)
		return true;
	if (length < stacks->least || length < backlog / WEIGHT)
		return false;
	WRITE_ONCE(stacks->busy_until[party], now + backlog + COST_NS);
	return true;
}

/* The current task has waited for @length nanoseconds, or has kept another waiting that long. */
u32 lockcon_user_stack_take(struct lockcon_user_stacks *stacks, enum lockcon_party party,
			    u64 length, u64 now)
{
	struct lockcon_ticket ticket;

	if ((length < stacks->least && !stacks->every) || !has_user_stack() ||
	    !is_allowed(stacks, party, length, now))
		return 0;
	if (fill(stacks, NR_SLOTS, now, &ticket)) {
		lockcon_mailbox_post(&stacks->box, ticket);
		return ticket.serial;
	}
	if (!stacks->every)
		return 0;
	atomic_inc(&stacks->missed);
	return LOCKCON_USER_STACK_MISSED;
}

/* The current task is going to sleep, in the wait that began at @start. */
u32 lockcon_user_stack_hold(struct lockcon_user_stacks *stacks, struct lockcon_sleep_stack *sleep,
			    u64 start, u64 now)
{
	struct lockcon_ticket ticket;

	if (sleep->of == start)
		return sleep->ticket.serial;
	if (!has_user_stack() || !fill(stacks, NR_HELD_SLOTS, now, &ticket))
		return 0;
	lockcon_mailbox_hold(&stacks->box, ticket);
	*sleep = (struct lockcon_sleep_stack){ start, ticket };
	return ticket.serial;
}

/* The task of @sleep is about to run again. */
void lockcon_user_stack_settle(struct lockcon_user_stacks *stacks,
			       struct lockcon_sleep_stack *sleep, u64 now)
{
	bool post;

	if (!sleep->of || !lockcon_mailbox_is_held(&stacks->box, sleep->ticket))
		return;
	post = is_allowed(stacks, LOCKCON_WAITER, lockcon_elapsed(sleep->of, now), now);
	if (lockcon_mailbox_settle(&stacks->box, sleep->ticket, post) && !post)
		sleep->of = 0;
}

static void post_old(struct lockcon_user_stacks *stacks)
{
	const struct lockcon_user_stack *copy;
	struct lockcon_ticket ticket = {};
	u64 now = lockcon_now(), age;

	for (; (copy = lockcon_mailbox_find_held(&stacks->box, &ticket)); ticket.slot++) {
		age = lockcon_elapsed(READ_ONCE(copy->time), now);
		if (age >= OLD_NS && is_allowed(stacks, LOCKCON_WAITER, age, now))
			lockcon_mailbox_settle(&stacks->box, ticket, true);
	}
}

/*
 * Posts the stacks of the tasks that have been asleep for long, and puts the count of missed
 * stacks into the first record. For the one reader, who alone touches a posted record.
 */
void lockcon_user_stacks_prepare_fetch(struct lockcon_user_stacks *stacks)
{
	struct lockcon_ticket ticket = {};
	struct lockcon_user_stack *first;

	post_old(stacks);
	first = lockcon_mailbox_find_posted(&stacks->box, &ticket);
	if (first)
		first->missed += atomic_xchg(&stacks->missed, 0);
}

struct lockcon_user_stacks *lockcon_user_stacks_new(struct pid_namespace *pid_ns, bool every)
{
	struct lockcon_user_stacks *stacks = kvzalloc(sizeof(*stacks), GFP_KERNEL);

	if (!stacks)
		return NULL;
	stacks->pid_ns = pid_ns;
	stacks->root = root_of(current);
	stacks->every = every;
	stacks->least = LEAST_NS;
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
