/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_CORE_LOSS_H
#define LOCKCON_CORE_LOSS_H

#include <linux/lockcon.h>
#include <linux/percpu.h>

struct lockcon_losses {
	u64 count[LOCKCON_NR_LOSSES];
};

DECLARE_PER_CPU(struct lockcon_losses, lockcon_losses);

static inline void lockcon_lose(enum lockcon_loss loss)
{
	this_cpu_inc(lockcon_losses.count[loss]);
}

void lockcon_losses_read(struct lockcon_losses *sum);

#endif /* LOCKCON_CORE_LOSS_H */
