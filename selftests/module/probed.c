// SPDX-License-Identifier: GPL-2.0
/*
 * Enters a spinlock's slow path "inside" or "outside" the handler of a kprobe. The
 * kernel runs no kprobe's handler inside another's, and counts the call as missed.
 */
#include <linux/kprobes.h>
#include <linux/string.h>

#include "traffic.h"

static arch_spinlock_t traffic_probed_lock = __ARCH_SPIN_LOCK_UNLOCKED;

/* As if the holder had left just after the fast path failed. Preemption is off. */
static noinline void traffic_wait_probed(void)
{
	queued_spin_lock_slowpath(&traffic_probed_lock, 0);
	arch_spin_unlock(&traffic_probed_lock);
}

static int on_hit(struct kprobe *probe, struct pt_regs *regs)
{
	traffic_wait_probed();
	return 0;
}

static noinline void traffic_probe_point(void)
{
	/* Keeps the compiler from dropping the calls. */
	barrier();
}

static void repeat(void (*fn)(void), unsigned int count)
{
	while (count--) {
		preempt_disable();
		fn();
		preempt_enable();
		cond_resched();
	}
}

int traffic_probed(const struct traffic_request *req)
{
	struct kprobe probe = { .addr = (void *)traffic_probe_point, .pre_handler = on_hit };
	int err;

	if (!strcmp(req->name, "outside")) {
		repeat(traffic_wait_probed, req->count);
		return 0;
	}
	if (strcmp(req->name, "inside"))
		return -ENOENT;

	err = register_kprobe(&probe);
	if (err)
		return err;
	repeat(traffic_probe_point, req->count);
	unregister_kprobe(&probe);
	return 0;
}
