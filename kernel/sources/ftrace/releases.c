// SPDX-License-Identifier: GPL-2.0
/*
 * The source of holders: an ftrace hook on the unlock functions.
 *
 * Whoever releases a lock has been holding it, so this finds the holder of every
 * type of lock, in its own context and with its own stack, and never follows an
 * owner field. Every unlock on the machine pays for on_call(), which only looks
 * in the waiter hash.
 */
#include "core/waiter_hash.h"
#include "lib/unwind/frame_class.h"
#include "probe/probe.h"
#include "sources/ftrace/function_hook.h"
#include "sources/source.h"

#ifdef LOCKCON_FUNCTION_HOOKS

static struct lockcon_function_hook hook __read_mostly;

static DEFINE_PER_CPU(u64, last_release);

/*
 * ww_mutex_unlock() and, on PREEMPT_RT, mutex_unlock() may end by jumping to another unlock
 * function of the same type. Both return to the same place, and only one is to be passed on.
 */
static bool is_echo(unsigned long ip, unsigned long parent_ip, unsigned long lock, u8 type)
{
	u64 release = (u64)(parent_ip ^ lock) << 32 | (u32)ip, last;
	bool echo;

	if (type != LOCKCON_TYPE_MUTEX && type != LOCKCON_TYPE_RT_MUTEX)
		return false;
	last = this_cpu_read(last_release);
	echo = release != last && upper_32_bits(release) == upper_32_bits(last);
	this_cpu_write(last_release, echo ? 0 : release);
	return echo;
}

static noinline void pass_on(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			     struct ftrace_regs *fregs)
{
	struct lockcon_frame caller = lockcon_hooked_caller(parent_ip, fregs);
	unsigned long lock = ftrace_regs_get_argument(fregs, 0);
	u8 info = *lockcon_function_info(&hook, ip);

	if (info & LOCKCON_INFO_RCUWAIT) {
		/* That is a reader who has backed off, or a release that was seen already. */
		if (lockcon_is_locking_code(parent_ip))
			return;
		lock -= LOCKCON_PCPU_WRITER_OFFSET;
	}
	info &= ~(LOCKCON_INFO_UNLOCK | LOCKCON_INFO_RCUWAIT);
	if (!is_echo(ip, parent_ip, lock, info))
		lockcon_probe_release(&caller, lock, info);
}

static void on_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	if (unlikely(atomic_read(lockcon_waiter_bucket(ftrace_regs_get_argument(fregs, 0)))))
		pass_on(ip, parent_ip, ops, fregs);
}

static int releases_init(enum lockcon_source source)
{
	unsigned int which = LOCKCON_HOOK_UNLOCKS | LOCKCON_HOOK_RCUWAIT | LOCKCON_HOOK_PAIRED;

	return lockcon_support_of(lockcon_function_hook_init(source, &hook, on_call, which));
}

const struct lockcon_source_ops lockcon_releases_source = {
	.init	= releases_init,
	.exit	= lockcon_function_hook_exit,
	.attach	= lockcon_function_hook_attach,
	.detach	= lockcon_function_hook_detach,
};

#else

const struct lockcon_source_ops lockcon_releases_source;

#endif
