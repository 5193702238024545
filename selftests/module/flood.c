// SPDX-License-Identifier: GPL-2.0
/* More locks, or more tasks, than any table holds. Every wait is one that fails at once. */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/ktime.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/vmalloc.h>

#include "traffic.h"

/* Tasks come round to the same addresses again. */
#define TASKS_LOCKS	20000U
#define NONE_FREE	0

static struct semaphore traffic_hot = __SEMAPHORE_INITIALIZER(traffic_hot, NONE_FREE);

struct errand {
	struct semaphore *semaphore;
	unsigned int waits;
	u64 time;
	struct completion done;
};

static noinline int traffic_wait_in_vain(struct errand *errand)
{
	u64 start = ktime_get_ns();
	int err = down_timeout(errand->semaphore, 0) ? 0 : -EIO;

	errand->time += ktime_get_ns() - start;
	return err;
}

static int run_errand(void *arg)
{
	struct errand *errand = arg;
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < errand->waits; i++)
		err = traffic_wait_in_vain(errand);
	complete(&errand->done);
	return err;
}

static int wait_in_new_task(struct errand *errand)
{
	struct task_struct *task = kthread_create(run_errand, errand, "traffic_errand");
	int err;

	if (IS_ERR(task))
		return PTR_ERR(task);
	get_task_struct(task);
	wake_up_process(task);
	wait_for_completion(&errand->done);
	err = kthread_stop(task);
	put_task_struct(task);
	return err;
}

/* The waits go round and round the locks. A task makes all of its own, and exits. */
int traffic_flood(const struct traffic_request *req, struct seq_buf *reply)
{
	struct errand errand = { .waits = 1, .done = COMPLETION_INITIALIZER_ONSTACK(errand.done) };
	unsigned int nr = min(req->among ?: req->count, req->count), i;
	bool tasks = !strcmp(req->name, "tasks");
	struct semaphore *semaphores;
	int err = 0;
	u64 start;

	if (!tasks && strcmp(req->name, "locks"))
		return -ENOENT;
	if (tasks) {
		errand.waits = req->count / nr;
		nr = req->among ? 1 : min(nr, TASKS_LOCKS);
	}
	semaphores = vmalloc_array(nr, sizeof(*semaphores));
	if (!semaphores)
		return -ENOMEM;
	for (i = 0; i < nr; i++)
		sema_init(&semaphores[i], NONE_FREE);

	start = ktime_get_ns();
	for (i = 0; !err && i < req->count + req->hot; i += errand.waits) {
		errand.semaphore = i < req->count ? &semaphores[i % nr] : &traffic_hot;
		err = tasks ? wait_in_new_task(&errand) : traffic_wait_in_vain(&errand);
		if (signal_pending(current))
			err = -EINTR;
		cond_resched_tasks_rcu_qs();
	}
	seq_buf_printf(reply, "count=%u total_hi=%llu elapsed=%llu", i, errand.time,
		       ktime_get_ns() - start);
	vfree(semaphores);
	return err;
}
