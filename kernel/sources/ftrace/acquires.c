// SPDX-License-Identifier: GPL-2.0
/*
 * The source of acquisitions: an ftrace hook on the lock functions.
 *
 * Every lock on the machine pays for on_call(), so it is kept to a handful of
 * instructions. It calls nothing, which is why it needs no recursion guard and
 * does not care whether RCU is watching.
 */
#include "probe/acquire.h"
#include "sources/ftrace/function_hook.h"
#include "sources/inner_calls.h"
#include "sources/source.h"

static u32 hooked_types;

/* The types whose acquisitions this kernel lets us count, a bit for each. */
u32 lockcon_acquires_types(void)
{
	return hooked_types;
}

#ifdef LOCKCON_FUNCTION_HOOKS

static struct lockcon_function_hook hook __read_mostly;

static noinline void pass_on_in_full(unsigned long ip, unsigned long parent_ip,
				     struct ftrace_regs *fregs)
{
	struct lockcon_frame caller = lockcon_hooked_caller(parent_ip, fregs);

	lockcon_probe_acquire(&caller, ftrace_regs_get_argument(fregs, 0),
			      *lockcon_function_info(&hook, ip));
}

static noinline void pass_on(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			     struct ftrace_regs *fregs)
{
	if (!lockcon_probe_usual_acquire(ftrace_regs_get_argument(fregs, 0),
					 *lockcon_function_info(&hook, ip)))
		pass_on_in_full(ip, parent_ip, fregs);
}

static void on_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	if (lockcon_is_inner_call(parent_ip))
		return;

	lockcon_probe_count_acquire(!in_task(), *lockcon_function_info(&hook, ip));
	if (static_branch_unlikely(&lockcon_acquire_details))
		pass_on(ip, parent_ip, ops, fregs);
}

static int acquires_init(enum lockcon_source source)
{
	int types = lockcon_function_hook_init(source, &hook, on_call, LOCKCON_HOOK_LOCKS);

	hooked_types = max(types, 0);
	return lockcon_support_of(types);
}

const struct lockcon_source_ops lockcon_acquires_source = {
	.init	= acquires_init,
	.exit	= lockcon_function_hook_exit,
	.attach	= lockcon_function_hook_attach,
	.detach	= lockcon_function_hook_detach,
};

#else

const struct lockcon_source_ops lockcon_acquires_source;

#endif
