// SPDX-License-Identifier: GPL-2.0
/* Saves the current stack in the depot, and gives its id. */
#include <linux/lockcon.h>
#include <linux/minmax.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/preempt.h>

#include "lib/store/depot.h"
#include "lib/unwind/stack_id.h"
#include "lib/unwind/tail_call.h"
#include "lib/unwind/caller.h"

/* Too large for the stack. The recursion guard gives each context its array to itself. */
struct scratch {
	unsigned long ips[LOCKCON_NR_CONTEXTS][1 + LOCKCON_MAX_STACK + LOCKCON_STACK_SLACK];
};

static DEFINE_MUTEX(scratch_mutex);	/* protects changes to the two below */
static unsigned int users;
static struct scratch __percpu *scratch;

/* Saves up to @depth frames, starting with the lock's caller, which is also put in *@caller. */
u32 lockcon_stack_id(const struct lockcon_frame *from, unsigned int depth, unsigned long *caller)
{
	unsigned long *ips = this_cpu_ptr(scratch)->ips[interrupt_context_level()];
	unsigned int nr = lockcon_callers(from, ips, depth);

	*caller = nr ? ips[0] : 0;
	return lockcon_depot_save(LOCKCON_DEPOT_STACK, ips, nr);
}

/* The same for an unlock, which is often the last thing that a function does. */
u32 lockcon_unlock_stack_id(const struct lockcon_frame *from, unsigned int depth,
			    unsigned long *caller)
{
	unsigned long *ips = this_cpu_ptr(scratch)->ips[interrupt_context_level()];
	unsigned int nr = lockcon_callers(from, ips + 1, depth);

	ips[0] = nr ? lockcon_tail_caller(ips[1]) : 0;
	if (ips[0])
		nr = min(nr + 1, depth);
	else
		ips++;
	*caller = nr ? ips[0] : 0;
	return lockcon_depot_save(LOCKCON_DEPOT_STACK, ips, nr);
}

/* Takes a reference to the depot too. */
int lockcon_stack_ids_get(void)
{
	int err = lockcon_depot_get();

	if (err)
		return err;
	mutex_lock(&scratch_mutex);
	if (!users)
		scratch = alloc_percpu(struct scratch);
	if (scratch)
		users++;
	else
		err = -ENOMEM;
	mutex_unlock(&scratch_mutex);

	if (err)
		lockcon_depot_put();
	return err;
}

/* No probe may still be saving a stack on the caller's behalf. */
void lockcon_stack_ids_put(void)
{
	mutex_lock(&scratch_mutex);
	if (!--users)
		free_percpu(scratch);
	mutex_unlock(&scratch_mutex);
	lockcon_depot_put();
}
