// SPDX-License-Identifier: GPL-2.0
/* The source of hold times: an ftrace hook on the lock and unlock functions. */
#include "lib/unwind/caller.h"
#include "probe/hold.h"
#include "sources/ftrace/function_hook.h"
#include "sources/inner_calls.h"
#include "sources/source.h"

#ifdef LOCKCON_FUNCTION_HOOKS

static struct lockcon_function_hook hook __read_mostly;

static noinline unsigned long find_caller(unsigned long parent_ip, void *fregs)
{
	struct lockcon_frame from = lockcon_hooked_caller(parent_ip, fregs);

	return lockcon_caller(&from).ip;
}

/*
 * A trylock begins no hold, since it may fail. If the task seems to hold the lock already,
 * then the next unlock could be taken for the end of the wrong hold.
 */
static noinline void on_trylock(unsigned long type, unsigned long lock)
{
	lockcon_probe_hold_forget(lock, type);
}

static void on_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	unsigned long lock = ftrace_regs_get_argument(fregs, 0);
	u8 info = *lockcon_function_info(&hook, ip);

	if (lockcon_is_inner_call(parent_ip))
		return;
	if (info & LOCKCON_INFO_UNLOCK)
		lockcon_probe_hold_end(lock, info & ~LOCKCON_INFO_UNLOCK);
	else if (unlikely(info & LOCKCON_INFO_TRYLOCK))
		on_trylock(info & ~LOCKCON_INFO_TRYLOCK, lock);
	else
		lockcon_probe_hold_begin(lock, info, parent_ip, find_caller, fregs);
}

static int holds_init(enum lockcon_source source)
{
	unsigned int which = LOCKCON_HOOK_LOCKS | LOCKCON_HOOK_UNLOCKS | LOCKCON_HOOK_TRYLOCK |
			     LOCKCON_HOOK_PAIRED;

	return lockcon_support_of(lockcon_function_hook_init(source, &hook, on_call, which));
}

/* Functions are hooked one by one. No hold may begin until its unlock is hooked too. */
static int holds_attach(enum lockcon_source source)
{
	int err = lockcon_function_hook_attach(source);

	if (err)
		return err;
	err = lockcon_held_start();
	if (err)
		lockcon_function_hook_detach(source);
	return err;
}

static void holds_detach(enum lockcon_source source)
{
	lockcon_held_stop();
	lockcon_function_hook_detach(source);
}

const struct lockcon_source_ops lockcon_holds_source = {
	.init	= holds_init,
	.exit	= lockcon_function_hook_exit,
	.attach	= holds_attach,
	.detach	= holds_detach,
};

#else

const struct lockcon_source_ops lockcon_holds_source;

#endif
