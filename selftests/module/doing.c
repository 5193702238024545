// SPDX-License-Identifier: GPL-2.0
/* The ways in which a holder can spend its time. */
#include <linux/hrtimer.h>
#include <linux/ktime.h>
#include <linux/sched.h>

#include "traffic.h"

static struct semaphore never_free = __SEMAPHORE_INITIALIZER(never_free, 0);

static void spend_some(enum traffic_doing doing, ktime_t end)
{
	switch (doing) {
	case TRAFFIC_ASLEEP:
		set_current_state(TASK_UNINTERRUPTIBLE);
		schedule_hrtimeout(&end, HRTIMER_MODE_ABS);
		break;
	case TRAFFIC_IN_IO:
		set_current_state(TASK_UNINTERRUPTIBLE);
		io_schedule_timeout(1);
		break;
	case TRAFFIC_IN_LOCK:
		WARN_ON(!down_timeout(&never_free, 1));
		break;
	case TRAFFIC_IN_GRACE:
		synchronize_rcu();
		break;
	default:
		cpu_relax();
	}
}

/* For @ns at least. */
void traffic_pass_time(enum traffic_doing doing, u64 ns)
{
	ktime_t end = ktime_add_ns(ktime_get(), ns);

	while (ktime_before(ktime_get(), end))
		spend_some(doing, end);
}
