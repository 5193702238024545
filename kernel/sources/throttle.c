// SPDX-License-Identifier: GPL-2.0
/* The source of a holder's throttling: kprobes on the scheduler's bandwidth control. */
#include <linux/kprobes.h>

#include "lib/naming/percpu_area.h"
#include "probe/sched.h"
#include "sources/source.h"

#ifdef CONFIG_KPROBES

/* The functions take a task group, and the run queue of a CPU that may be another. */
static int note_queue(bool throttled, struct pt_regs *regs)
{
	unsigned long group = regs_get_kernel_argument(regs, 0);
	int cpu = lockcon_cpu_of(regs_get_kernel_argument(regs, 1));

	lockcon_probe_throttle(group, cpu, throttled);
	return 0;
}

static int on_throttle(struct kprobe *probe, struct pt_regs *regs)
{
	return note_queue(true, regs);
}

static int on_unthrottle(struct kprobe *probe, struct pt_regs *regs)
{
	return note_queue(false, regs);
}

static struct kprobe throttle = {
	.symbol_name	= "tg_throttle_down",
	.pre_handler	= on_throttle,
	.flags		= KPROBE_FLAG_DISABLED,
};

static struct kprobe unthrottle = {
	.symbol_name	= "tg_unthrottle_up",
	.pre_handler	= on_unthrottle,
	.flags		= KPROBE_FLAG_DISABLED,
};

static struct kprobe *probes[] = { &throttle, &unthrottle };

static int throttle_init(enum lockcon_source source)
{
	int err;

	if (!LOCKCON_THROTTLES_QUEUES)
		return LOCKCON_UNNEEDED;
	err = register_kprobes(probes, ARRAY_SIZE(probes));
	if (err == -ENOMEM)
		return err;
	return err ? LOCKCON_UNAVAILABLE : LOCKCON_AVAILABLE;
}

static void throttle_exit(enum lockcon_source source)
{
	if (lockcon_sources(LOCKCON_AVAILABLE) & BIT(source))
		unregister_kprobes(probes, ARRAY_SIZE(probes));
}

static void throttle_detach(enum lockcon_source source)
{
	disable_kprobe(&throttle);
	disable_kprobe(&unthrottle);
}

static int throttle_attach(enum lockcon_source source)
{
	int err = enable_kprobe(&unthrottle) ?: enable_kprobe(&throttle);

	if (err)
		throttle_detach(source);
	return err;
}

const struct lockcon_source_ops lockcon_throttle_source = {
	.init	= throttle_init,
	.exit	= throttle_exit,
	.attach	= throttle_attach,
	.detach	= throttle_detach,
};

#else

static int throttle_init(enum lockcon_source source)
{
	return LOCKCON_THROTTLES_QUEUES ? LOCKCON_UNAVAILABLE : LOCKCON_UNNEEDED;
}

const struct lockcon_source_ops lockcon_throttle_source = {
	.init	= throttle_init,
};

#endif
