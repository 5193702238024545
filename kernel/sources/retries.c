// SPDX-License-Identifier: GPL-2.0
/*
 * The source of waits that are made of failed calls to rtnl_trylock(): kprobes at the entry of
 * that function and of __rtnl_unlock(). No other trylock is touched.
 */
#include <linux/kprobes.h>
#include <linux/rtnetlink.h>

#include "probe/sched.h"
#include "sources/kprobe_frame.h"
#include "sources/source.h"

#if defined(CONFIG_KPROBES) && defined(CONFIG_NET)

/* The mutex may change hands before the try. At worst, that splits a series of tries in two. */
static int on_try(struct kprobe *probe, struct pt_regs *regs)
{
	struct lockcon_frame caller = lockcon_caller_at_entry(regs);

	lockcon_probe_rtnl_try(&caller, rtnl_is_locked());
	return 0;
}

static int on_release(struct kprobe *probe, struct pt_regs *regs)
{
	struct lockcon_frame caller = lockcon_caller_at_entry(regs);

	lockcon_probe_rtnl_release(&caller);
	return 0;
}

static struct kprobe try = {
	.symbol_name	= "rtnl_trylock",
	.pre_handler	= on_try,
	.flags		= KPROBE_FLAG_DISABLED,
};

static struct kprobe release = {
	.symbol_name	= "__rtnl_unlock",
	.pre_handler	= on_release,
	.flags		= KPROBE_FLAG_DISABLED,
};

static struct kprobe *probes[] = { &try, &release };

static int retries_init(enum lockcon_source source)
{
	int err = register_kprobes(probes, ARRAY_SIZE(probes));

	if (err)
		return err == -ENOMEM ? err : LOCKCON_UNAVAILABLE;
	if (lockcon_kprobe_keeps_context(&try) && lockcon_kprobe_keeps_context(&release))
		return LOCKCON_AVAILABLE;
	unregister_kprobes(probes, ARRAY_SIZE(probes));
	return LOCKCON_UNAVAILABLE;
}

static void retries_exit(enum lockcon_source source)
{
	if (lockcon_sources(LOCKCON_AVAILABLE) & BIT(source))
		unregister_kprobes(probes, ARRAY_SIZE(probes));
}

static void retries_detach(enum lockcon_source source)
{
	disable_kprobe(&try);
	disable_kprobe(&release);
}

static int retries_attach(enum lockcon_source source)
{
	int err = enable_kprobe(&release) ?: enable_kprobe(&try);

	if (err)
		retries_detach(source);
	return err;
}

const struct lockcon_source_ops lockcon_retries_source = {
	.init	= retries_init,
	.exit	= retries_exit,
	.attach	= retries_attach,
	.detach	= retries_detach,
};

#else

static int retries_init(enum lockcon_source source)
{
	return IS_ENABLED(CONFIG_NET) ? LOCKCON_UNAVAILABLE : LOCKCON_UNNEEDED;
}

const struct lockcon_source_ops lockcon_retries_source = {
	.init	= retries_init,
};

#endif
