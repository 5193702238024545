// SPDX-License-Identifier: GPL-2.0
/* Calls a function in a chosen context, on top of the current task. */
#include <linux/interrupt.h>
#include <linux/irq_work.h>

#include "traffic.h"

struct call {
	struct tasklet_struct tasklet;
	struct irq_work work;
	void (*fn)(void *arg);
	void *arg;
};

static void softirq_call(struct tasklet_struct *tasklet)
{
	struct call *call = container_of(tasklet, struct call, tasklet);

	call->fn(call->arg);
}

static void hardirq_call(struct irq_work *work)
{
	struct call *call = container_of(work, struct call, work);

	call->fn(call->arg);
}

void traffic_call_in(enum traffic_context context, void (*fn)(void *), void *arg)
{
	struct call call = { .work = IRQ_WORK_INIT_HARD(hardirq_call), .fn = fn, .arg = arg };

	switch (context) {
	case TRAFFIC_TASK:
		fn(arg);
		break;
	case TRAFFIC_SOFTIRQ:
		tasklet_setup(&call.tasklet, softirq_call);
		local_bh_disable();
		tasklet_schedule(&call.tasklet);
		local_bh_enable();
		tasklet_kill(&call.tasklet);
		break;
	case TRAFFIC_HARDIRQ:
		irq_work_queue(&call.work);
		irq_work_sync(&call.work);
		break;
	}
}
