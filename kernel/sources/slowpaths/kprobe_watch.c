// SPDX-License-Identifier: GPL-2.0
/*
 * Two switches silence kprobes, and the kernel tells their owners of neither.
 *
 * kernel.ftrace_enabled=0 stops those that are built on ftrace. The kernel refuses that
 * setting while any ftrace hook is marked permanent, so one such hook is held here.
 *
 * kprobes/enabled=0, in debugfs, stops them all. That cannot be refused, but it can be
 * noticed: call a function that has a kprobe on it, and see whether the handler ran.
 *
 * Both hooks are on anchor(). This is the one file that is compiled for ftrace.
 */
#include <linux/kprobes.h>

#include "sources/ftrace/function_hook.h"
#include "sources/slowpaths/kprobe_watch.h"
#include "sources/source.h"

#ifdef CONFIG_KPROBES

static unsigned int users;
static bool handler_ran;
static bool were_off;	/* at the last check */

static noinline __noclone void anchor(void)
{
	barrier();
}

static int on_anchor(struct kprobe *probe, struct pt_regs *regs)
{
	WRITE_ONCE(handler_ran, true);
	return 0;
}

/* Registered anew for each first user: enable_kprobe() does nothing while kprobes are off. */
static struct kprobe canary;
static bool has_canary;

#if defined(CONFIG_KPROBES_ON_FTRACE) && defined(LOCKCON_FUNCTION_HOOKS)

static struct ftrace_ops permanent;
static bool has_filter;

static notrace void do_nothing(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			       struct ftrace_regs *fregs)
{
}

static int hold_ftrace(void)
{
	/* Only once: built in, the kernel still uses the ops after it is unregistered. */
	if (!has_filter) {
		int err;

		lockcon_ftrace_ops_init(&permanent, do_nothing);
		err = ftrace_set_filter_ip(&permanent, (unsigned long)anchor, 0, 0);
		if (err)
			return err;
		has_filter = true;
	}
	return lockcon_ftrace_register(&permanent);
}

static void release_ftrace(void)
{
	unregister_ftrace_function(&permanent);
}

static void free_filter(void)
{
	if (has_filter)
		ftrace_free_filter(&permanent);
	has_filter = false;
}

#else

static int hold_ftrace(void)
{
	return 0;
}

static void release_ftrace(void)
{
}

static void free_filter(void)
{
}

#endif

static int add_canary(void)
{
	int err;

	if (has_canary)
		return 0;
	canary = (struct kprobe){ .addr = (void *)anchor, .pre_handler = on_anchor };
	err = register_kprobe(&canary);
	has_canary = !err;
	return err;
}

static void remove_canary(void)
{
	if (has_canary)
		unregister_kprobe(&canary);
	has_canary = false;
}

/* At unload, when there are no users. It may be called more than once. */
void lockcon_kprobe_watch_exit(void)
{
	remove_canary();
	free_filter();
}

/* Fails with ENETDOWN while kernel.ftrace_enabled is 0. */
int lockcon_kprobe_watch_get(void)
{
	int err;

	if (!users) {
		err = hold_ftrace();
		if (err)
			return err;
		err = add_canary();
		if (err) {
			release_ftrace();
			return err;
		}
	}
	users++;
	return 0;
}

void lockcon_kprobe_watch_put(void)
{
	if (--users)
		return;
	were_off = false;
	/*
	 * Disarming can fail for lack of memory. unregister_kprobe() would then leave the canary
	 * in the kernel's table. Keep such a canary for the next user.
	 */
	if (!disable_kprobe(&canary))
		remove_canary();
	release_ftrace();
}

/* It may sleep. */
enum lockcon_kprobes_state lockcon_kprobes_check(void)
{
	/* Through a pointer, so that the compiler assumes nothing of what anchor() touches. */
	static void (*call)(void) = anchor;

	if (!users)
		return LOCKCON_KPROBES_ON;
	WRITE_ONCE(handler_ran, false);
	READ_ONCE(call)();
	if (!READ_ONCE(handler_ran)) {
		were_off = true;
		return LOCKCON_KPROBES_OFF;
	}
	if (!were_off)
		return LOCKCON_KPROBES_ON;

	/*
	 * The kernel arms the probes again one by one, under its kprobe_mutex. The canary is
	 * enabled already, so this call only waits for that mutex, and thus for the last probe.
	 */
	enable_kprobe(&canary);
	were_off = false;
	return LOCKCON_KPROBES_BACK;
}

#else

int lockcon_kprobe_watch_get(void)
{
	return 0;
}

void lockcon_kprobe_watch_put(void)
{
}

void lockcon_kprobe_watch_exit(void)
{
}

enum lockcon_kprobes_state lockcon_kprobes_check(void)
{
	return LOCKCON_KPROBES_ON;
}

#endif
