// SPDX-License-Identifier: GPL-2.0
/*
 * The source of hold times: an ftrace hook on the lock and unlock functions.
 * Every lock on the machine pays for both, so it goes to held.h by the shortest way.
 */
#include "core/held_locks.h"
#include "probe/guard.h"
#include "sinks/recording/recording.h"
#include "sources/ftrace/function_hook.h"
#include "sources/inner_calls.h"
#include "sources/source.h"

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
	bool may_move;

	if (!lockcon_enter(&context))
		return;
	/*
	 * A spinning lock has yet to turn preemption off. The preemption count would not tell
	 * whether that matters, since ftrace raises it where hooks share a function.
	 */
	may_move = lockcon_may_be_preempted(context) && !irqs_disabled();
	hold = lockcon_timing_holds() ? lockcon_held_claim(context, lock, type, may_move) : NULL;
	if (likely(hold)) {
		hold->caller = likely(lockcon_is_known_caller(parent_ip)) ?
			       parent_ip : find_caller(parent_ip, fregs);
		WRITE_ONCE(hold->start, lockcon_ticks());
		if (lockcon_may_sleep(type) ? need_resched() && !preempt_model_none() : may_move)
			lockcon_held_doubt(hold);
	}
	lockcon_leave(context);
}

static __always_inline void on_unlock(unsigned long type, unsigned long lock)
{
	enum lockcon_context context;
	struct lockcon_taken taken = {};

	if (!lockcon_enter(&context))
		return;
	if (lockcon_timing_holds())
		taken = lockcon_held_take(context, lock, type);
	if (likely(taken.start && lockcon_rcu_usable()))
		lockcon_recordings_add_hold(context, lock, type, &taken);
	lockcon_leave(context);
}

/*
 * A trylock begins no hold, since it may fail. If the task seems to hold the lock already,
 * then the next unlock could be taken for the end of the wrong hold.
 */
static noinline void on_trylock(unsigned long type, unsigned long lock)
{
	enum lockcon_context context;

	if (!lockcon_enter(&context))
		return;
	while (lockcon_timing_holds() && context == LOCKCON_CONTEXT_TASK &&
	       lockcon_held_forget(context, lock, type))
		;
	lockcon_leave(context);
}

static void on_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	unsigned long lock = ftrace_regs_get_argument(fregs, 0);
	u8 info = *lockcon_function_info(&hook, ip);

	if (lockcon_is_inner_call(parent_ip))
		return;
	if (info & LOCKCON_INFO_UNLOCK)
		on_unlock(info & ~LOCKCON_INFO_UNLOCK, lock);
	else if (unlikely(info & LOCKCON_INFO_TRYLOCK))
		on_trylock(info & ~LOCKCON_INFO_TRYLOCK, lock);
	else
		on_lock(info, parent_ip, lock, fregs);
}

static int holds_init(enum lockcon_source source)
{
	unsigned int which = LOCKCON_HOOK_LOCKS | LOCKCON_HOOK_UNLOCKS | LOCKCON_HOOK_TRYLOCK |
			     LOCKCON_HOOK_PAIRED;

	return lockcon_support_of(lockcon_function_hook_init(&hook, on_call, which));
}

static void holds_exit(enum lockcon_source source)
{
	ftrace_free_filter(&hook.ops);
}

/* Functions are hooked one by one. No hold may begin until its unlock is hooked too. */
static int holds_attach(enum lockcon_source source)
{
	int err = lockcon_ftrace_register(&hook.ops);

	if (err)
		return err;
	err = lockcon_held_start();
	if (err)
		unregister_ftrace_function(&hook.ops);
	return err;
}

static void holds_detach(enum lockcon_source source)
{
	lockcon_held_stop();
	unregister_ftrace_function(&hook.ops);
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
