// SPDX-License-Identifier: GPL-2.0
/*
 * The source of hold times: an ftrace hook on the lock and unlock functions.
 * Every lock on the machine pays for both, so it goes to held.h by the shortest way.
 */
#include "function_hook.h"
#include "guard.h"
#include "held.h"
#include "inner.h"
#include "recording.h"
#include "source.h"

#ifdef LOCKCON_FUNCTION_HOOKS

static struct lockcon_function_hook hook __read_mostly;

static noinline unsigned long find_caller(unsigned long parent_ip, struct ftrace_regs *fregs)
{
	struct lockcon_frame from = lockcon_hooked_caller(parent_ip, fregs);

	return lockcon_caller(&from).ip;
}

static __always_inline void on_lock(unsigned long type, unsigned long parent_ip,
				    unsigned long lock, struct ftrace_regs *fregs)
{
	enum lockcon_context context;
	struct lockcon_hold *hold;

	if (!lockcon_enter(&context))
		return;
	hold = lockcon_held_claim(context, lock, type);
	if (likely(hold)) {
		hold->caller = likely(lockcon_is_known_caller(parent_ip)) ?
			       parent_ip : find_caller(parent_ip, fregs);
		WRITE_ONCE(hold->start, lockcon_ticks());
	}
	lockcon_leave(context);
}

static __always_inline void on_unlock(unsigned long type, unsigned long lock)
{
	enum lockcon_context context;
	struct lockcon_taken taken;

	if (!lockcon_enter(&context))
		return;
	taken = lockcon_held_take(context, lock, type);
	if (likely(taken.start && lockcon_rcu_usable()))
		lockcon_recordings_add_hold(context, lock, type, taken.caller, taken.start);
	lockcon_leave(context);
}

static void on_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	unsigned long lock = ftrace_regs_get_argument(fregs, 0);
	u8 tag = *lockcon_tag_at(&hook, ip);

	if (lockcon_is_inner_call(parent_ip))
		return;
	if (tag & LOCKCON_TAG_UNLOCK)
		on_unlock(tag & ~LOCKCON_TAG_UNLOCK, lock);
	else
		on_lock(tag, parent_ip, lock, fregs);
}

static enum lockcon_support holds_init(enum lockcon_source source)
{
	return lockcon_function_hook_init(&hook, on_call, LOCKCON_HOOK_LOCKS |
					  LOCKCON_HOOK_UNLOCKS | LOCKCON_HOOK_PAIRED) ?
	       LOCKCON_AVAILABLE : LOCKCON_UNAVAILABLE;
}

static void holds_exit(enum lockcon_source source)
{
	ftrace_free_filter(&hook.ops);
}

static int holds_attach(enum lockcon_source source)
{
	int err = lockcon_held_start();

	if (err)
		return err;
	err = register_ftrace_function(&hook.ops);
	if (err)
		lockcon_held_stop();
	return err;
}

static void holds_detach(enum lockcon_source source)
{
	unregister_ftrace_function(&hook.ops);
	lockcon_held_stop();
}

const struct lockcon_source_ops lockcon_holds_source = {
	.init	= holds_init,
	.exit	= holds_exit,
	.attach	= holds_attach,
	.detach	= holds_detach,
};

#else

const struct lockcon_source_ops lockcon_holds_source;

#endif
