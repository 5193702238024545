// SPDX-License-Identifier: GPL-2.0
/*
 * A known number of waits, of known length. The calling task is the waiter,
 * and a thread, on another CPU if there is one, is the holder. Each round is a
 * handshake, so the outcome does not depend on when either gets to run:
 *
 *	holder				waiter
 *	takes the lock; HELD
 *					CALLING; calls the lock function  -+
 *	sees the waiter      -+                                            |
 *	lets time pass        | lo                                         | hi
 *	releases the lock    -+                                            |
 *					returns; DONE                     -+
 *
 * The true wait is no shorter than lo, and no longer than hi.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/ktime.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/smp.h>

#include "traffic.h"

#define HANDSHAKE_NS	(10ULL * NSEC_PER_SEC)
#define POLL_US		100

enum stage { DONE, HELD, CALLING };

struct bound {
	u64 total;
	u64 min;
	u64 max;
};

struct run {
	const struct traffic_request *req;
	const struct traffic_lock *lock;
	struct task_struct *waiter;
	struct run *nested;	/* the interrupt's wait, inside this one */
	call_single_data_t ipi;
	unsigned int waiter_cpu;
	unsigned int holder_cpu;
	enum stage stage;
	int error;

	struct bound lo;
	struct bound hi;
	unsigned int failed;
	unsigned int migrations;
	pid_t holder;
};

bool traffic_parked;

static void bound_add(struct bound *bound, u64 ns)
{
	bound->min = bound->total ? min(bound->min, ns) : ns;
	bound->max = max(bound->max, ns);
	bound->total += ns;
}

static void set_stage(struct run *run, enum stage stage)
{
	/* Pairs with the acquire in reached(). */
	smp_store_release(&run->stage, stage);
}

static bool reached(struct run *run, enum stage stage)
{
	/* Pairs with set_stage(). A caller is of interest once it waits. */
	return smp_load_acquire(&run->stage) == stage &&
	       (stage != CALLING || run->lock->has_waiter(run->waiter));
}

static void relax(bool sleep)
{
	if (sleep)
		usleep_range(POLL_US, 2 * POLL_US);
	else
		cpu_relax();
}

/* Returns false if either side has given up. */
static bool await(struct run *run, enum stage stage, bool sleep)
{
	u64 deadline = ktime_get_ns() + HANDSHAKE_NS;

	while (!reached(run, stage) && !READ_ONCE(run->error)) {
		if (ktime_get_ns() > deadline)
			WRITE_ONCE(run->error, -ETIMEDOUT);
		relax(sleep);
	}
	return !READ_ONCE(run->error);
}

static void wait_once(void *arg)
{
	struct run *run = arg;
	/* An interrupt's wait would be taken out of this one. */
	bool mask = run->lock->spins && !run->nested;
	unsigned int cpu = raw_smp_processor_id();
	unsigned long flags = 0;
	u64 start;

	if (mask)
		local_irq_save(flags);
	set_stage(run, CALLING);
	start = ktime_get_ns();
	if (run->req->fail)
		run->failed += !!run->lock->wait_interruptible();
	else
		run->lock->wait();
	bound_add(&run->hi, ktime_get_ns() - start);
	if (mask)
		local_irq_restore(flags);

	run->migrations += cpu != raw_smp_processor_id();
	set_stage(run, DONE);
}

static void hold_once(struct run *run, unsigned int round);

/* What the holder does to the waiter in mid-wait. */
static void disturb(struct run *run, unsigned int round)
{
	const struct traffic_request *req = run->req;
	unsigned int i;

	for (i = 0; i < req->wakes; i++) {
		wake_up_process(run->waiter);
		await(run, CALLING, true);
	}
	if (req->migrate)
		set_cpus_allowed_ptr(run->waiter,
				     cpumask_of(round % 2 ? run->waiter_cpu : run->holder_cpu));
	if (run->nested)
		hold_once(run->nested, round);
	if (req->park) {
		WRITE_ONCE(traffic_parked, true);
		while (READ_ONCE(traffic_parked) && !fatal_signal_pending(run->waiter))
			msleep(20);
		WRITE_ONCE(traffic_parked, false);
	}
}

static void hold_once(struct run *run, unsigned int round)
{
	const struct traffic_request *req = run->req;
	u64 start, hold_us = req->hold_us + (u64)round * req->step_us;
	bool sleep = run->lock->sleeps;

	run->lock->hold();
	set_stage(run, HELD);
	if (run->ipi.func)
		smp_call_function_single_async(run->waiter_cpu, &run->ipi);

	if (await(run, CALLING, sleep)) {
		start = ktime_get_ns();
		disturb(run, round);
		traffic_pass_time(req->doing ?: sleep ? TRAFFIC_ASLEEP : TRAFFIC_RUNNING,
				  hold_us * NSEC_PER_USEC);
		bound_add(&run->lo, ktime_get_ns() - start);

		if (req->fail) {
			send_sig(req->kill ? SIGKILL : SIGUSR1, run->waiter, 1);
			await(run, DONE, sleep);
		}
	}
	run->lock->release();
	await(run, DONE, !run->ipi.func);
}

static int holder(void *arg)
{
	struct run *run = arg;
	unsigned int round;

	for (round = 0; round < run->req->count && !READ_ONCE(run->error); round++)
		hold_once(run, round);
	return 0;
}

static void waiter(struct run *run)
{
	unsigned int round;

	for (round = 0; round < run->req->count && await(run, HELD, true); round++) {
		traffic_call_in(run->req->context, wait_once, run);
		if (fatal_signal_pending(current))
			WRITE_ONCE(run->error, -EINTR);
		else if (run->req->fail)
			flush_signals(current);
	}
}

static int run_rounds(struct run *run)
{
	struct task_struct *thread;

	thread = kthread_create(holder, run, "traffic_holder");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	run->holder = thread->pid;
	kthread_bind(thread, run->holder_cpu);
	get_task_struct(thread);
	wake_up_process(thread);

	waiter(run);

	kthread_stop(thread);
	put_task_struct(thread);
	return run->error ?: run->nested ? run->nested->error : 0;
}

static int run_pinned(struct run *run)
{
	cpumask_var_t allowed;
	int err;

	if (!alloc_cpumask_var(&allowed, GFP_KERNEL))
		return -ENOMEM;
	cpumask_copy(allowed, &current->cpus_mask);
	err = set_cpus_allowed_ptr(current, cpumask_of(run->waiter_cpu)) ?: run_rounds(run);
	set_cpus_allowed_ptr(current, allowed);
	free_cpumask_var(allowed);
	return err;
}

static bool supported(const struct traffic_request *req, const struct traffic_lock *lock)
{
	if (req->fail && !lock->wait_interruptible)
		return false;
	if ((req->wakes || req->migrate || req->park || req->doing) && !lock->sleeps)
		return false;
	if (req->nest && (req->context != TRAFFIC_TASK || lock == traffic_find_lock("nested")))
		return false;
	return lock->spins || (req->context == TRAFFIC_TASK && !req->nest);
}

static void print_bounds(struct seq_buf *reply, const char *prefix, const struct run *run)
{
	seq_buf_printf(reply, " %stotal_lo=%llu %stotal_hi=%llu",
		       prefix, run->lo.total, prefix, run->hi.total);
	seq_buf_printf(reply, " %smin_lo=%llu %smin_hi=%llu",
		       prefix, run->lo.min, prefix, run->hi.min);
	seq_buf_printf(reply, " %smax_lo=%llu %smax_hi=%llu",
		       prefix, run->lo.max, prefix, run->hi.max);
}

int traffic_wait(const struct traffic_request *req, struct seq_buf *reply)
{
	struct run nested, run = {
		.req = req,
		.lock = traffic_find_lock(req->name),
		.waiter = current,
		.waiter_cpu = raw_smp_processor_id(),
	};
	int err;

	if (!run.lock)
		return -ENOENT;
	if (!supported(req, run.lock))
		return -EOPNOTSUPP;
	run.holder_cpu = cpumask_any_but(cpu_online_mask, run.waiter_cpu);
	if (run.holder_cpu >= nr_cpu_ids) {
		if (!run.lock->sleeps || req->migrate || req->nest)
			return -ENXIO;
		run.holder_cpu = run.waiter_cpu;
	}

	if (req->nest) {
		nested = run;
		nested.lock = traffic_find_lock("nested");
		INIT_CSD(&nested.ipi, wait_once, &nested);
		run.nested = &nested;
	}

	err = run_pinned(&run);
	if (err)
		return err;

	seq_buf_printf(reply, "count=%u failed=%u migrations=%u holder=%d",
		       req->count, run.failed, run.migrations, run.holder);
	print_bounds(reply, "", &run);
	if (run.nested)
		print_bounds(reply, "nested_", run.nested);
	return 0;
}
