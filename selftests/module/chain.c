// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a little script of locks and waits in the caller's task, so that a test can build a chain
 * of them from several tasks. Each letter is a step, and every lock is released at the end:
 *
 *	a b c	take that mutex		r w	take the rwsem to read, or to write
 *	s	take a socket's lock	.	sleep for 200 ms, interruptibly
 *	t	spend hold= as doing= says
 *	i	wait for a completion, which a timer interrupt completes after hold=
 *	k	flush a work item, which runs for hold=
 *	n	leave bytes after the NUL of the task's name, as Enterprise Linux 9 does
 *	u	lock and unlock another mutex, again and again for hold=
 *	p	set "parked", and sleep uninterruptibly until that is cleared
 *
 * A script may also have one of the capital letters of object.c.
 */
#include <linux/completion.h>
#include <linux/ctype.h>
#include <linux/delay.h>
#include <linux/timer.h>
#include <linux/workqueue.h>
#include <net/sock.h>

#include "traffic.h"

static DEFINE_MUTEX(traffic_chain_a);
static DEFINE_MUTEX(traffic_chain_b);
static DEFINE_MUTEX(traffic_chain_c);
static struct mutex *const mutexes[] = { &traffic_chain_a, &traffic_chain_b, &traffic_chain_c };
static struct socket *socket;

static DECLARE_COMPLETION(rung);
static u64 rung_at, work_ns;

static void traffic_ring(struct timer_list *timer)
{
	complete(&rung);
	WRITE_ONCE(rung_at, ktime_get_ns());
}

static void traffic_work(struct work_struct *work)
{
	traffic_pass_time(TRAFFIC_RUNNING, work_ns);
}

static noinline void traffic_churn(unsigned int us)
{
	static DEFINE_MUTEX(churned);
	u64 end = ktime_get_ns() + (u64)us * NSEC_PER_USEC;
	unsigned int i;

	for (i = 0; i % 1024 || ktime_get_ns() < end; i++) {
		mutex_lock(&churned);
		mutex_unlock(&churned);
	}
}

static DEFINE_TIMER(bell, traffic_ring);
static DECLARE_WORK(work, traffic_work);

static noinline int traffic_chain_step(char step, const struct traffic_request *req)
{
	switch (step) {
	case 'a' ... 'c':
		return mutex_lock_killable(mutexes[step - 'a']);
	case 'r':
		return down_read_killable(&traffic_rwsem);
	case 'w':
		return down_write_killable(&traffic_rwsem);
	case 's':
		lock_sock(socket->sk);
		return 0;
	case '.':
		return msleep_interruptible(200) ? -EINTR : 0;
	case 't':
		traffic_pass_time(req->doing, (u64)req->hold_us * NSEC_PER_USEC);
		return 0;
	case 'i':
		mod_timer(&bell, jiffies + usecs_to_jiffies(req->hold_us));
		wait_for_completion(&rung);
		return 0;
	case 'k':
		work_ns = (u64)req->hold_us * NSEC_PER_USEC;
		queue_work(system_long_wq, &work);
		flush_work(&work);
		return 0;
	case 'n':
		current->comm[TASK_COMM_LEN - 2] = 'a' + current->pid % 26;
		return 0;
	case 'u':
		traffic_churn(req->hold_us);
		return 0;
	case 'p':
		WRITE_ONCE(traffic_parked, true);
		while (READ_ONCE(traffic_parked) && !fatal_signal_pending(current))
			msleep(500);
		return 0;
	}
	return -EINVAL;
}

static noinline void traffic_chain_undo(char step)
{
	if (step >= 'a' && step <= 'c')
		mutex_unlock(mutexes[step - 'a']);
	else if (step == 'r')
		up_read(&traffic_rwsem);
	else if (step == 'w')
		up_write(&traffic_rwsem);
	else if (step == 's')
		release_sock(socket->sk);
}

/* A blocked wait ends at its wakeup. The task may wait for a CPU after that. */
static u64 end_of_step(char step, u64 start)
{
	u64 woken = READ_ONCE(rung_at);

	return step == 'i' && woken > start ? woken : ktime_get_ns();
}

/* The reply has the nanoseconds that the last step took. */
int traffic_chain(const struct traffic_request *req, struct seq_buf *reply)
{
	const char *step;
	void *object = NULL;
	u64 start, last = 0;
	int err = 0;

	for (step = req->name; *step && !err; step += !err) {
		start = ktime_get_ns();
		err = isupper(*step) ? traffic_object_step(*step, req, &object) :
				       traffic_chain_step(*step, req);
		last = end_of_step(*step, start) - start;
	}
	seq_buf_printf(reply, "last=%llu", last);
	while (step-- > req->name) {
		if (isupper(*step))
			traffic_object_undo(*step, object);
		else
			traffic_chain_undo(*step);
	}
	return err;
}

int traffic_chain_init(void)
{
	int i, err;

	/* One test makes them deadlock. */
	for (i = 0; i < ARRAY_SIZE(mutexes); i++)
		lockdep_set_novalidate_class(mutexes[i]);
	err = traffic_object_init() ?: sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, 0, &socket);
	if (err)
		traffic_object_exit();
	return err;
}

void traffic_chain_exit(void)
{
	/* The timer's function may still be returning. */
	synchronize_rcu();
	sock_release(socket);
	traffic_object_exit();
}
