// SPDX-License-Identifier: GPL-2.0
/*
 * One wait that spans two holders. The first holds for a tenth of it, and the
 * second for the rest. Each is a thread that exits as soon as it lets go.
 *
 * "mutex" and "semaphore" pass from one to the other, since the second is ahead
 * of the waiter in the queue. "readers" hold an rwsem at once, and leave in turn.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/ktime.h>
#include <linux/sched/task.h>

#include "traffic.h"

struct leg {
	const struct traffic_lock *lock;
	struct task_struct *thread;
	struct task_struct *waiter;
	const struct leg *after;
	const bool *calling;
	u64 length;
	bool started;
	bool holds;
	u64 released;
};

static bool asleep(struct task_struct *task)
{
	return !task_is_running(task) && !READ_ONCE(task->on_cpu);
}

#define await(condition) do { usleep_range(100, 200); } while (!(condition))

static int run_leg(void *arg)
{
	struct leg *leg = arg;

	WRITE_ONCE(leg->started, true);
	leg->lock->hold();
	WRITE_ONCE(leg->holds, true);
	if (leg->after)
		await(READ_ONCE(leg->after->released));
	else
		await(READ_ONCE(*leg->calling) && asleep(leg->waiter));
	traffic_pass_time(TRAFFIC_ASLEEP, leg->length);
	WRITE_ONCE(leg->released, ktime_get_ns());
	leg->lock->release();
	return 0;
}

int traffic_relay(const struct traffic_request *req, struct seq_buf *reply)
{
	const char *way = strcmp(req->name, "readers") ? req->name : "rwsem_write";
	const struct traffic_lock *lock = traffic_find_lock(way);
	u64 start, tenth = req->hold_us * NSEC_PER_USEC / 10;
	bool calling = false;
	struct leg legs[] = {
		{ lock, .waiter = current, .calling = &calling, .length = tenth },
		{ lock, .after = &legs[0], .length = 9 * tenth },
	};
	int i;

	if (!lock || !lock->sleeps)
		return -ENOENT;
	for (i = 0; i < ARRAY_SIZE(legs); i++) {
		legs[i].thread = kthread_create(run_leg, &legs[i], "traffic_leg%d", i + 1);
		if (IS_ERR(legs[i].thread)) {
			if (i)
				kthread_stop(legs[0].thread);
			return PTR_ERR(legs[i].thread);
		}
	}

	for (i = 0; i < ARRAY_SIZE(legs); i++) {
		get_task_struct(legs[i].thread);
		wake_up_process(legs[i].thread);
		await(READ_ONCE(legs[i].holds) ||
		      (i && READ_ONCE(legs[i].started) && asleep(legs[i].thread)));
	}
	start = ktime_get_ns();
	WRITE_ONCE(calling, true);
	lock->wait();

	seq_buf_printf(reply, "first=%d first_time=%llu second=%d second_time=%llu",
		       legs[0].thread->pid, legs[0].released - start,
		       legs[1].thread->pid, ktime_get_ns() - legs[0].released);
	for (i = 0; i < ARRAY_SIZE(legs); i++) {
		kthread_stop(legs[i].thread);
		put_task_struct(legs[i].thread);
	}
	return 0;
}
