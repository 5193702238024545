// SPDX-License-Identifier: GPL-2.0
/*
 * Times an rwsem writer's spinning with two ftrace hooks, and no return probe.
 *
 * The wait begins at the entry of rwsem_down_write_slowpath(). A writer that gets
 * the lock by spinning calls osq_unlock() next, and the wait ends there. Any other
 * writer goes on to the contention tracepoints, which end the wait as usual.
 */
#include <linux/rwsem.h>

#include "core/tracker.h"
#include "probe/probe.h"
#include "sources/ftrace/function_hook.h"
#include "sources/slowpaths/slowpaths.h"

/* Link-time optimization may inline osq_unlock(), and then waits would never end. */
#if defined(LOCKCON_FUNCTION_HOOKS) && defined(CONFIG_KPROBES_ON_FTRACE) && \
	defined(CONFIG_RWSEM_SPIN_ON_OWNER) && !defined(CONFIG_PREEMPT_RT) && !defined(CONFIG_LTO)

static void on_slowpath(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			struct ftrace_regs *fregs)
{
	struct lockcon_frame from = lockcon_hooked_caller(parent_ip, fregs);

	lockcon_probe_begin(&from, ftrace_regs_get_argument(fregs, 0), LOCKCON_TYPE_RWSEM_W,
			    lockcon_slowpath_flags(LOCKCON_TYPE_RWSEM_W));
}

static noinline void end_spin(unsigned long lock, unsigned long parent_ip,
			      struct ftrace_regs *fregs)
{
	struct lockcon_frame from = lockcon_hooked_caller(parent_ip, fregs);

	lockcon_probe_end(&from, lock, 0);
}

/* Mutexes call it too. The argument is known to be in an rwsem only if the task waits for that. */
static void on_osq_unlock(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			  struct ftrace_regs *fregs)
{
	unsigned long osq = ftrace_regs_get_argument(fregs, 0);
	unsigned long lock = osq - offsetof(struct rw_semaphore, osq);
	const struct lockcon_slot *slot = lockcon_slot_of(current);
	unsigned int depth = slot ? slot->nest.depth : 0;
	const struct lockcon_wait *wait;

	if (!depth || depth > LOCKCON_MAX_NESTING)
		return;
	wait = &slot->nest.waits[depth - 1];
	if (wait->lock == lock && wait->type == LOCKCON_TYPE_RWSEM_W &&
	    atomic_long_read(&((struct rw_semaphore *)lock)->owner) == (long)current)
		end_spin(lock, parent_ip, fregs);
}

static struct ftrace_ops begins, ends;

/*
 * Neither function is exported, so a kprobe that is never armed finds the address.
 * ftrace_set_filter() takes a name, but short of memory it can leave the filter empty,
 * and an empty filter is on every function.
 */
static int rwsem_spin_init(enum lockcon_source source)
{
	struct kprobe slowpath = {
		.symbol_name = "rwsem_down_write_slowpath", .flags = KPROBE_FLAG_DISABLED,
	};
	struct kprobe osq = { .symbol_name = "osq_unlock", .flags = KPROBE_FLAG_DISABLED };
	struct kprobe *probes[] = { &slowpath, &osq };
	int err;

	if (source != LOCKCON_SOURCE_RWSEM)
		return 0;

	lockcon_ftrace_ops_init(&begins, on_slowpath);
	lockcon_ftrace_ops_init(&ends, on_osq_unlock);
	err = register_kprobes(probes, ARRAY_SIZE(probes));
	if (!err) {
		err = ftrace_set_filter_ip(&begins, (unsigned long)slowpath.addr, 0, 0) ?:
		      ftrace_set_filter_ip(&ends, (unsigned long)osq.addr, 0, 0);
		unregister_kprobes(probes, ARRAY_SIZE(probes));
	}
	if (err)
		return err == -ENOMEM ? err : 0;
	return BIT(LOCKCON_TYPE_RWSEM_W);
}

static void rwsem_spin_exit(enum lockcon_source source)
{
	if (source != LOCKCON_SOURCE_RWSEM)
		return;
	ftrace_free_filter(&begins);
	ftrace_free_filter(&ends);
}

/* Ends first, so that no wait is opened whose end would go unseen. */
static int rwsem_spin_attach(enum lockcon_source source)
{
	int err = lockcon_ftrace_register(&ends);

	if (err)
		return err;
	err = lockcon_ftrace_register(&begins);
	if (err)
		unregister_ftrace_function(&ends);
	return err;
}

static void rwsem_spin_detach(enum lockcon_source source)
{
	unregister_ftrace_function(&begins);
	/*
	 * Unregistering a module's hook has waited for each task to stop running of its own
	 * accord, so every writer that was spinning has finished. Built in, it has not.
	 */
	if (IS_BUILTIN(CONFIG_LOCKCON))
		synchronize_rcu_tasks();
	unregister_ftrace_function(&ends);
}

const struct lockcon_hook_method lockcon_rwsem_spin = {
	.init	= rwsem_spin_init,
	.exit	= rwsem_spin_exit,
	.attach	= rwsem_spin_attach,
	.detach	= rwsem_spin_detach,
};

#else

const struct lockcon_hook_method lockcon_rwsem_spin;

#endif
