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

static void pass_time(struct holding *holding)
{
	u64 start = ktime_get_ns();

	traffic_pass_time(holding->req->doing, holding->req->hold_us * NSEC_PER_USEC);
	holding->lo += ktime_get_ns() - start;
}

static void hold_once(void *arg)
{
	struct holding *holding = arg;
	u64 called = ktime_get_ns();

	holding->lock->hold();
	pass_time(holding);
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

#define NESTING	10

/* Each of these takes one lock @depth times over, and times only what all the holds share. */
static noinline void traffic_nest_rwlock(struct holding *holding, unsigned int depth)
{
	unsigned int i;

	/* A writer that came in between would deadlock, as lockdep would say. There is none. */
	lockdep_off();
	for (i = 0; i < depth; i++)
		read_lock(&traffic_rwlock);
	pass_time(holding);
	for (i = 0; i < depth; i++)
		read_unlock(&traffic_rwlock);
	lockdep_on();
}

static noinline void traffic_nest_rwsem(struct holding *holding, unsigned int depth)
{
	unsigned int i;

	for (i = 0; i < depth; i++)
		down_read_non_owner(&traffic_rwsem);
	pass_time(holding);
	for (i = 0; i < depth; i++)
		up_read_non_owner(&traffic_rwsem);
}

static noinline void traffic_nest_semaphore(struct holding *holding, unsigned int depth)
{
	static struct semaphore counting = __SEMAPHORE_INITIALIZER(counting, NESTING);
	unsigned int i;

	for (i = 0; i < depth; i++)
		down(&counting);
	pass_time(holding);
	for (i = 0; i < depth; i++)
		up(&counting);
}

static int hold_nested(struct holding *holding, const char *name)
{
	unsigned int depth = holding->req->count;
	u64 start = ktime_get_ns();

	if (depth > NESTING)
		return -EINVAL;
	if (!strcmp(name, "rwlock"))
		traffic_nest_rwlock(holding, depth);
	else if (!strcmp(name, "rwsem"))
		traffic_nest_rwsem(holding, depth);
	else if (!strcmp(name, "semaphore"))
		traffic_nest_semaphore(holding, depth);
	else
		return -ENOENT;
	holding->lo *= depth;
	holding->hi = depth * (ktime_get_ns() - start);
	return 0;
}

static int hold_in_turn(struct holding *holding, bool crossed)
{
	const struct traffic_request *req = holding->req;
	unsigned int i;

	if (!crossed && ((req->doing > TRAFFIC_RUNNING && !holding->lock->sleeps) ||
			 (req->context != TRAFFIC_TASK && !holding->lock->spins)))
		return -EOPNOTSUPP;

	for (i = 0; i < req->count; i++) {
		if (crossed)
			traffic_hold_crossed(holding);
		else
			traffic_call_in(req->context, hold_once, holding);
		cond_resched();
	}
	return 0;
}

int traffic_hold(const struct traffic_request *req, struct seq_buf *reply)
{
	struct holding holding = { .req = req, .lock = traffic_find_lock(req->name) };
	size_t nested = str_has_prefix(req->name, "nested_");
	bool crossed = !strcmp(req->name, "crossed");
	int err;

	if (!holding.lock && !crossed && !nested)
		return traffic_hand_off(req->name);
	err = nested ? hold_nested(&holding, req->name + nested) : hold_in_turn(&holding, crossed);
	if (!err)
		seq_buf_printf(reply, "count=%u total_lo=%llu total_hi=%llu", req->count,
			       holding.lo, holding.hi);
	return err;
}
