// SPDX-License-Identifier: GPL-2.0
/* Asks the guard of the probe path what it lets in, and what it counts as lost. */
#include "core/guard.h"
#include "test.h"

static void recursion(void)
{
	enum lockcon_context context;

	for (shim_context = 0; shim_context < LOCKCON_NR_CONTEXTS; shim_context++) {
		EXPECT(lockcon_enter(&context), true);
		EXPECT(context, shim_context);
		EXPECT(lockcon_enter(&context), false);
	}
	EXPECT(losses(LOCKCON_LOSS_RECURSION), LOCKCON_NR_CONTEXTS);
	EXPECT(shim_preempt_count, LOCKCON_NR_CONTEXTS);

	while (shim_context--)
		lockcon_leave(shim_context);
	EXPECT(shim_preempt_count, 0);
	shim_context = LOCKCON_CONTEXT_TASK;
	EXPECT(lockcon_enter(&context), true);
}

/* A kernel that takes a lock where RCU is not watching has a bug, so no guest does this. */
static void rcu_idle(void)
{
	static struct task_struct idle = { .flags = PF_KTHREAD };

	current = &idle;
	EXPECT(lockcon_rcu_usable(), true);
	EXPECT(losses(LOCKCON_LOSS_RCU_IDLE), 0);
	shim_rcu_idle = true;
	EXPECT(lockcon_rcu_usable(), false);
	EXPECT(losses(LOCKCON_LOSS_RCU_IDLE), 1);
}

static void offline(void)
{
	static struct task_struct idle = { .flags = PF_KTHREAD };

	current = &idle;
	shim_offline = true;
	EXPECT(lockcon_rcu_usable(), false);
	EXPECT(losses(LOCKCON_LOSS_RCU_IDLE), 1);
}

const struct test guard_tests[] = {
	{ "guard: each context enters once, and the rest is counted", recursion, 1 },
	{ "guard: an event that RCU does not watch is dropped, and counted", rcu_idle, 1 },
	{ "guard: so is one on a CPU that is still coming online", offline, 1 },
	{}
};
