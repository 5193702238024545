// SPDX-License-Identifier: GPL-2.0
/* Holds of known length in the calling task, whether or not anyone waits. */
#include <linux/ktime.h>
#include <linux/string.h>

#include "traffic.h"

struct holding {
	const struct traffic_request *req;
	const struct traffic_lock *lock;
	u64 lo;
	u64 hi;
};

static void hold_once(void *arg)
{
	struct holding *holding = arg;
	const struct traffic_request *req = holding->req;
	u64 called = ktime_get_ns(), held;

	holding->lock->hold();
	held = ktime_get_ns();
	traffic_pass_time(req->doing, req->hold_us * NSEC_PER_USEC);
	holding->lo += ktime_get_ns() - held;
	holding->lock->release();
	holding->hi += ktime_get_ns() - called;
}

/* The first lock taken is the first released. The mutex is held once, and the rwsem thrice. */
static noinline void traffic_hold_crossed(struct holding *holding)
{
	u64 start, ns = holding->req->hold_us * NSEC_PER_USEC;

	mutex_lock(&traffic_mutex);
	start = ktime_get_ns();
	down_write(&traffic_rwsem);
	traffic_pass_time(TRAFFIC_RUNNING, ns);
	holding->lo += ktime_get_ns() - start;
	mutex_unlock(&traffic_mutex);
	traffic_pass_time(TRAFFIC_RUNNING, 2 * ns);
	up_write(&traffic_rwsem);
	holding->hi += ktime_get_ns() - start;
}

/* Userspace holds the semaphore between these two, where its cgroup can always throttle it. */
static int keep_or_give(const char *name)
{
	if (!strcmp(name, "keep"))
		return down_interruptible(&traffic_semaphore);
	if (strcmp(name, "give"))
		return -ENOENT;
	up(&traffic_semaphore);
	return 0;
}

int traffic_hold(const struct traffic_request *req, struct seq_buf *reply)
{
	struct holding holding = { .req = req, .lock = traffic_find_lock(req->name) };
	bool crossed = !strcmp(req->name, "crossed");
	unsigned int i;

	if (!holding.lock && !crossed)
		return keep_or_give(req->name);
	if (!crossed && ((req->doing > TRAFFIC_RUNNING && !holding.lock->sleeps) ||
			 (req->context != TRAFFIC_TASK && !holding.lock->spins)))
		return -EOPNOTSUPP;

	for (i = 0; i < req->count; i++) {
		if (crossed)
			traffic_hold_crossed(&holding);
		else
			traffic_call_in(req->context, hold_once, &holding);
		cond_resched();
	}
	seq_buf_printf(reply, "count=%u total_lo=%llu total_hi=%llu", req->count, holding.lo,
		       holding.hi);
	return 0;
}
