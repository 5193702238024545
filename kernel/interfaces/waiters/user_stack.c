// SPDX-License-Identifier: GPL-2.0
/*
 * LOCKCON_IOC_USER_STACK: copies the user stack of a task in a list of waiters. Only a kernel
 * thread can borrow an address space, so a work item makes the copy. A stuck machine may have no
 * worker to spare, so the caller waits for only so long.
 */
#include <linux/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "core/task_state.h"
#include "interfaces/waiters/user_stack.h"
#include "lib/user/call.h"
#include "lib/user/user_stacks.h"

#define PATIENCE_MS	200

/**
 * struct stack_request - one call, which frees this only after @work has ended or is cancelled
 * @work: makes the copy
 * @done: that has happened
 * @view: the caller's
 * @task: to which the caller holds a reference
 * @since: the time of the list
 * @err: the result
 * @copy: likewise
 */
struct stack_request {
	struct work_struct work;
	struct completion done;
	struct lockcon_user_view view;
	struct task_struct *task;
	u64 since;
	int err;
	struct lockcon_user_stack copy;
};

static int copy_in_own_mm(struct stack_request *request)
{
	u64 now = lockcon_now();

	/* The reader would get stuck in /proc/PID/maps. */
	if (mmap_lock_is_contended(current->mm))
		return -EBUSY;
	if (!lockcon_user_stack_copy(&request->view, request->task, now, &request->copy) ||
	    lockcon_time_since_run(request->task) < lockcon_elapsed(request->since, now))
		return -EAGAIN;
	return 0;
}

static void make_copy(struct work_struct *work)
{
	struct stack_request *request = container_of(work, struct stack_request, work);

	request->err = -ESRCH;
	if (lockcon_is_user_task(request->task) && lockcon_borrow_mm(request->task)) {
		rcu_read_lock();
		request->err = copy_in_own_mm(request);
		rcu_read_unlock();
		lockcon_return_mm();
	}
	complete(&request->done);
}

static int run(struct stack_request *request, pid_t pid)
{
	rcu_read_lock();
	request->task = get_pid_task(find_vpid(pid), PIDTYPE_PID);
	rcu_read_unlock();
	if (!request->task)
		return -ESRCH;

	request->view = lockcon_user_view_of(task_active_pid_ns(current));
	request->err = -ETIMEDOUT;
	init_completion(&request->done);
	INIT_WORK(&request->work, make_copy);
	queue_work(system_highpri_wq, &request->work);
	wait_for_completion_killable_timeout(&request->done, msecs_to_jiffies(PATIENCE_MS));
	cancel_work_sync(&request->work);
	put_task_struct(request->task);
	return request->err;
}

int lockcon_waiter_user_stack(struct lockcon_user_stack __user *arg)
{
	struct stack_request *request = kvzalloc(sizeof(*request), GFP_KERNEL);
	u32 pid;
	int err;

	if (!request)
		return -ENOMEM;
	err = get_user(pid, &arg->pid) ?: get_user(request->since, &arg->time) ?: run(request, pid);
	if (!err && copy_to_user(arg, &request->copy, sizeof(*arg)))
		err = -EFAULT;
	kvfree(request);
	return err;
}
