/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_USER_USER_STACKS_H
#define LOCKCON_USER_USER_STACKS_H

#include <linux/path.h>

#include "lib/store/mailbox.h"

#define LOCKCON_HOLD_START_BITS	10

struct pid_namespace;

enum lockcon_party { LOCKCON_WAITER, LOCKCON_HOLDER, LOCKCON_NR_PARTIES };

/**
 * struct lockcon_user_stacks - the copies of user stacks that are on their way to one reader
 * @box: has a struct lockcon_user_stack in each slot
 * @pid_ns: the reader's, which outlives this
 * @root: the reader's root directory; not held, and only compared
 * @every: short waits get a stack too
 * @least: unless @every, the length of the shortest wait that gets one
 * @busy_until: the rate limit of each party; any probe writes it
 * @missed: if @every, the stacks that have found no free slot; likewise
 * @hold_starts: by the hash of a lock, its last release or its first waiter's arrival; likewise
 */
struct lockcon_user_stacks {
	struct lockcon_mailbox box;
	struct pid_namespace *pid_ns;
	struct path root;
	bool every;
	u64 least;
	u64 busy_until[LOCKCON_NR_PARTIES] ____cacheline_aligned;
	atomic_t missed;
	u64 hold_starts[1 << LOCKCON_HOLD_START_BITS] ____cacheline_aligned;
};

/**
 * struct lockcon_sleep_stack - the stack that a task has left when it last went to sleep
 * @of: the start of the wait that the sleep is part of; 0 if the stack has been dropped
 * @ticket: its slot. The serial number is the stack's id.
 */
struct lockcon_sleep_stack {
	u64 of;
	struct lockcon_ticket ticket;
};

struct lockcon_user_stacks *lockcon_user_stacks_new(struct pid_namespace *pid_ns, bool every);
void lockcon_user_stacks_free(struct lockcon_user_stacks *stacks);
void lockcon_user_stacks_prepare_fetch(struct lockcon_user_stacks *stacks);

/* For the probe path. Those that return an id for a key must be called in task context. */
u32 lockcon_user_stack_take(struct lockcon_user_stacks *stacks, enum lockcon_party party,
			    u64 length, u64 now);
u32 lockcon_user_stack_hold(struct lockcon_user_stacks *stacks, struct lockcon_sleep_stack *sleep,
			    u64 start, u64 now);
void lockcon_user_stack_settle(struct lockcon_user_stacks *stacks,
			       struct lockcon_sleep_stack *sleep, u64 now);

#endif /* LOCKCON_USER_USER_STACKS_H */
