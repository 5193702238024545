/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_USER_USER_STACKS_H
#define LOCKCON_USER_USER_STACKS_H

#include <linux/lockcon.h>
#include <linux/path.h>
#include <linux/sched.h>

#include "lib/store/mailbox.h"

struct pid_namespace;

/* Each has an allowance of its own. A sleeper is asleep by choice, and a runner is on a CPU. */
enum lockcon_party {
	LOCKCON_WAITER, LOCKCON_HOLDER, LOCKCON_SLEEPER, LOCKCON_RUNNER, LOCKCON_NR_PARTIES
};

/**
 * struct lockcon_user_view - how a reader sees processes
 * @pid_ns: the reader's, which outlives this
 * @root: the reader's root directory; not held, and only compared
 * @every: short waits get a stack too
 */
struct lockcon_user_view {
	struct pid_namespace *pid_ns;
	struct path root;
	bool every;
};

/**
 * struct lockcon_user_stacks - the copies of user stacks that are on their way to one reader
 * @box: has a struct lockcon_user_stack in each slot
 * @view: the reader's
 * @busy_until: the rate limit of each party; any probe writes it
 * @missed: if every wait gets a stack, those that have found no free slot; likewise
 */
struct lockcon_user_stacks {
	struct lockcon_mailbox box;
	struct lockcon_user_view view;
	u64 busy_until[LOCKCON_NR_PARTIES] ____cacheline_aligned;
	atomic_t missed;
};

struct lockcon_user_view lockcon_user_view_of(struct pid_namespace *pid_ns);
bool lockcon_user_stack_copy(const struct lockcon_user_view *view, struct task_struct *task,
			     u64 now, struct lockcon_user_stack *copy);
bool lockcon_borrow_mm(struct task_struct *task);
void lockcon_return_mm(void);

struct lockcon_user_stacks *lockcon_user_stacks_new(struct pid_namespace *pid_ns, bool every);
void lockcon_user_stacks_free(struct lockcon_user_stacks *stacks);
void lockcon_user_stacks_prepare_fetch(struct lockcon_user_stacks *stacks);

/* For the probe path. */
bool lockcon_user_stack_is_due(const struct lockcon_user_stacks *stacks, enum lockcon_party party,
			       u64 length, u64 now);
u32 lockcon_user_stack_of(struct lockcon_user_stacks *stacks, struct task_struct *task,
			  enum lockcon_party party, u64 length, u64 now);

static inline u32 lockcon_user_stack_take(struct lockcon_user_stacks *stacks,
					  enum lockcon_party party, u64 length, u64 now)
{
	return lockcon_user_stack_of(stacks, current, party, length, now);
}

#endif /* LOCKCON_USER_USER_STACKS_H */
