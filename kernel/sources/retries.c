// SPDX-License-Identifier: GPL-2.0
/*
 * The source of waits that are made of failed calls to rtnl_trylock(): kprobes at the entry of
 * that function and of __rtnl_unlock(). No other trylock is touched.
 */
#include <linux/rtnetlink.h>

#include "probe/sched.h"
#include "sources/kprobe_frame.h"
#include "sources/kprobes.h"
#include "sources/source.h"

/* The mutex may change hands before the try. At worst, that splits a series of tries in two. */
static int on_try(struct kprobe *probe, struct pt_regs *regs)
{
	struct lockcon_frame caller = lockcon_caller_at_entry(regs);

	lockcon_probe_rtnl_try(&caller, IS_ENABLED(CONFIG_NET) && rtnl_is_locked());
	return 0;
}

static int on_release(struct kprobe *probe, struct pt_regs *regs)
{
	struct lockcon_frame caller = lockcon_caller_at_entry(regs);

	lockcon_probe_rtnl_release(&caller);
	return 0;
}

static struct kprobe *probes[] = {
	LOCKCON_KPROBE("__rtnl_unlock", on_release),
	LOCKCON_KPROBE("rtnl_trylock", on_try),
};

static const struct lockcon_kprobes kprobes = { probes, ARRAY_SIZE(probes), .need_context = true };

const struct lockcon_source_ops lockcon_retries_source = {
	.kprobes = IS_ENABLED(CONFIG_NET) ? &kprobes : NULL,
	.init	 = lockcon_source_is_unneeded,
};
