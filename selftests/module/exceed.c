// SPDX-License-Identifier: GPL-2.0
/* More distinct stacks, or more locks held at once, than lockcon has room for. */
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "traffic.h"

/* As deep as the deepest stack that lockcon keeps. */
#define LEVELS	64

static struct semaphore traffic_bottom = __SEMAPHORE_INITIALIZER(traffic_bottom, 0);

static int traffic_go_left(u64 path, unsigned int levels);
static int traffic_go_right(u64 path, unsigned int levels);

/* Each bit of @path chooses one frame, so each @path waits under a stack of its own. */
static __always_inline int descend(u64 path, unsigned int levels)
{
	if (!levels)
		return down_timeout(&traffic_bottom, 0) ? 0 : -EIO;
	levels--;
	return path & BIT_ULL(levels) ? traffic_go_left(path, levels) :
					traffic_go_right(path, levels);
}

static noinline int traffic_go_left(u64 path, unsigned int levels)
{
	return descend(path, levels);
}

static noinline int traffic_go_right(u64 path, unsigned int levels)
{
	return descend(path, levels);
}

static int wait_under_stacks(unsigned int nr)
{
	int err = 0;

	while (!err && nr--) {
		err = descend(nr, LEVELS);
		cond_resched();
	}
	return err;
}

/* They are semaphores, since lockdep lets a task hold only a few locks of the other types. */
static noinline int traffic_hold_all(unsigned int nr)
{
	struct semaphore *semaphores = vmalloc_array(nr, sizeof(*semaphores));
	unsigned int i;

	if (!semaphores)
		return -ENOMEM;
	for (i = 0; i < nr; i++)
		sema_init(&semaphores[i], 1);
	for (i = 0; i < nr; i++)
		down(&semaphores[i]);
	for (i = 0; i < nr; i++)
		up(&semaphores[i]);
	vfree(semaphores);
	return 0;
}

int traffic_exceed(const struct traffic_request *req)
{
	if (!strcmp(req->name, "stacks"))
		return wait_under_stacks(req->count);
	if (!strcmp(req->name, "holds"))
		return traffic_hold_all(req->count);
	return -ENOENT;
}
