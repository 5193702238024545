// SPDX-License-Identifier: GPL-2.0
/*
 * Samples every acquisition, with an overflow handler that takes a lock itself.
 * NAME is the type of lockcon's PMU, whose event 0 is lock-acquires.
 */
#include <linux/perf_event.h>

#include "traffic.h"

static DEFINE_RAW_SPINLOCK(traffic_overflow_lock);

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	unsigned int *overflows = event->overflow_handler_context;

	raw_spin_lock(&traffic_overflow_lock);
	++*overflows;
	raw_spin_unlock(&traffic_overflow_lock);
}

int traffic_reenter(const struct traffic_request *req, struct seq_buf *reply)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .sample_period = 1 };
	unsigned int overflows = 0, i;
	struct perf_event *event;

	if (kstrtou32(req->name, 10, &attr.type))
		return -EINVAL;
	event = perf_event_create_kernel_counter(&attr, -1, current, on_overflow, &overflows);
	if (IS_ERR(event))
		return PTR_ERR(event);

	for (i = 0; i < req->count; i++) {
		mutex_lock(&traffic_mutex);
		mutex_unlock(&traffic_mutex);
	}
	perf_event_release_kernel(event);
	seq_buf_printf(reply, "count=%u", overflows);
	return 0;
}
