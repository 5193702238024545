// SPDX-License-Identifier: GPL-2.0
/* The source of throttled run queues: kprobes on the scheduler's bandwidth control. */
#include "lib/naming/percpu_area.h"
#include "probe/sched.h"
#include "sources/kprobes.h"
#include "sources/source.h"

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

static struct kprobe *probes[] = {
	LOCKCON_KPROBE("tg_unthrottle_up", on_unthrottle),
	LOCKCON_KPROBE("tg_throttle_down", on_throttle),
};

static const struct lockcon_kprobes kprobes = { probes, ARRAY_SIZE(probes) };

const struct lockcon_source_ops lockcon_throttle_source = {
	.kprobes = LOCKCON_THROTTLES_QUEUES ? &kprobes : NULL,
	.init	 = lockcon_source_is_unneeded,
};
