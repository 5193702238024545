// SPDX-License-Identifier: GPL-2.0
/*
 * When lockcon's own state makes no sense, it warns once and lets go of the kernel.
 * A probe can neither print nor wake anyone, so both are done two steps later.
 */
#include <linux/cache.h>
#include <linux/init.h>
#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "core/halt.h"

static const char *first_broken;
static void (*detach_sources)(void) __ro_after_init;

static void halt_work_fn(struct work_struct *work)
{
	detach_sources();
	WARN(1, "lockcon: %s is false; accounting is off until lockcon is loaded again\n",
	     READ_ONCE(first_broken));
}

static DECLARE_WORK(halt_work, halt_work_fn);

static void leave_probe(struct irq_work *work)
{
	schedule_work(&halt_work);
}

static DEFINE_IRQ_WORK(halt_irq_work, leave_probe);

void __cold lockcon_halt(const char *invariant)
{
	if (!READ_ONCE(first_broken) && !cmpxchg(&first_broken, NULL, invariant))
		irq_work_queue(&halt_irq_work);
}

/* @detach is called from a work item if lockcon halts. No probe may have run yet. */
void __init lockcon_halt_init(void (*detach)(void))
{
	detach_sources = detach;
}

/* No probe may be running. */
void lockcon_halt_exit(void)
{
	irq_work_sync(&halt_irq_work);
	flush_work(&halt_work);
}
