// SPDX-License-Identifier: GPL-2.0
/*
 * Samples every acquisition, and takes a lock while perf is busy with a sample
 * of its own: in the overflow handler of a page fault. NAME is the type of lockcon's PMU.
 */
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/perf_event.h>
#include <linux/uaccess.h>

#include "traffic.h"

static DEFINE_RAW_SPINLOCK(traffic_fault_lock);

static void on_fault(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	unsigned int *faults = event->overflow_handler_context;

	raw_spin_lock(&traffic_fault_lock);
	++*faults;
	raw_spin_unlock(&traffic_fault_lock);
}

static void on_acquire(struct perf_event *event, struct perf_sample_data *data,
		       struct pt_regs *regs)
{
}

/* A new mapping for each page, so that no fault brings in more than one. */
static int cause_faults(unsigned int nr)
{
	int err = 0;

	while (!err && nr--) {
		unsigned long page = vm_mmap(NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE,
					     MAP_PRIVATE | MAP_ANONYMOUS, 0);

		if (IS_ERR_VALUE(page))
			return page;
		err = put_user(1, (char __user *)page);
		vm_munmap(page, PAGE_SIZE);
	}
	return err;
}

int traffic_overlap(const struct traffic_request *req, struct seq_buf *reply)
{
	/* Event 0 of lockcon's PMU is lock-acquires. */
	struct perf_event_attr attr = { .size = sizeof(attr), .sample_period = 1 };
	struct perf_event *acquires, *faults;
	unsigned int nr_faults = 0;
	int err;

	if (kstrtou32(req->name, 10, &attr.type))
		return -EINVAL;
	acquires = perf_event_create_kernel_counter(&attr, -1, current, on_acquire, NULL);
	if (IS_ERR(acquires))
		return PTR_ERR(acquires);

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	faults = perf_event_create_kernel_counter(&attr, -1, current, on_fault, &nr_faults);
	err = PTR_ERR_OR_ZERO(faults);
	if (!err) {
		err = cause_faults(req->count);
		perf_event_release_kernel(faults);
	}
	perf_event_release_kernel(acquires);
	seq_buf_printf(reply, "count=%u", nr_faults);
	return err;
}
