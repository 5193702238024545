// SPDX-License-Identifier: GPL-2.0
/* More locks, or more tasks, than any table holds. Every wait is one that fails at once. */
#include <linux/completion.h>
#include <linux/kthread.h>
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
	struct completion done;
};

static noinline int traffic_wait_in_vain(struct semaphore *semaphore)
{
	return down_timeout(semaphore, 0) ? 0 : -EIO;
}

static int run_errand(void *arg)
{
	struct errand *errand = arg;
	int err = traffic_wait_in_vain(errand->semaphore);

	complete(&errand->done);
	return err;
}

static int wait_in_new_task(struct semaphore *semaphore)
{
	struct errand errand = { semaphore, COMPLETION_INITIALIZER_ONSTACK(errand.done) };
	struct task_struct *task = kthread_create(run_errand, &errand, "traffic_errand");
	int err;

	if (IS_ERR(task))
		return PTR_ERR(task);
	get_task_struct(task);
	wake_up_process(task);
	wait_for_completion(&errand.done);
	err = kthread_stop(task);
	put_task_struct(task);
	return err;
}

int traffic_flood(const struct traffic_request *req, struct seq_buf *reply)
{
	bool tasks = !strcmp(req->name, "tasks");
	unsigned int nr = tasks ? min(req->count, TASKS_LOCKS) : req->count, i;
	struct semaphore *semaphores;
	int err = 0;

	if (!tasks && strcmp(req->name, "locks"))
		return -ENOENT;
	semaphores = vmalloc_array(nr, sizeof(*semaphores));
	if (!semaphores)
		return -ENOMEM;

	for (i = 0; !err && i < req->count + req->hot; i++) {
		struct semaphore *semaphore = i < req->count ? &semaphores[i % nr] : &traffic_hot;

		if (i < req->count)
			sema_init(semaphore, NONE_FREE);
		err = tasks ? wait_in_new_task(semaphore) : traffic_wait_in_vain(semaphore);
		if (signal_pending(current))
			err = -EINTR;
		cond_resched_tasks_rcu_qs();
	}
	vfree(semaphores);
	seq_buf_printf(reply, "count=%u", i);
	return err;
}
