// SPDX-License-Identifier: GPL-2.0
/*
 * One CPU waits in a task, in a softirq on top of that, in a hardirq on top of
 * that, and in an NMI on top of all three. The calling task is on another CPU and
 * holds the four locks. It frees them innermost first, with a pause before each.
 *
 * The locks are bare, since lockdep allows no other kind in an NMI.
 */
#include <linux/interrupt.h>
#include <linux/ktime.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#include "traffic.h"

#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>

#define HANDSHAKE_NS	(10ULL * NSEC_PER_SEC)

enum level { TASK, SOFTIRQ, HARDIRQ, NMI, NR_LEVELS };

static const char *const level_names[] = { "task", "softirq", "hardirq", "nmi" };

static DEFINE_MUTEX(nest_mutex);	/* for all of the below */
static arch_spinlock_t traffic_levels[NR_LEVELS];
static u64 waited[NR_LEVELS], paused[NR_LEVELS];
static bool done[NR_LEVELS];
static unsigned int waiter_cpu;
static bool nmi_expected;

static noinline void traffic_wait_at(enum level level)
{
	u64 start = ktime_get_mono_fast_ns();

	arch_spin_lock(&traffic_levels[level]);
	waited[level] += ktime_get_mono_fast_ns() - start;
	arch_spin_unlock(&traffic_levels[level]);
	/* Pairs with is_done(). */
	smp_store_release(&done[level], true);
}

static void wait_in_task(struct work_struct *work)
{
	preempt_disable();
	traffic_wait_at(TASK);
	preempt_enable();
}

static void wait_in_softirq(struct tasklet_struct *tasklet)
{
	traffic_wait_at(SOFTIRQ);
}

static DECLARE_WORK(task_work, wait_in_task);
static DECLARE_TASKLET(tasklet, wait_in_softirq);

static void raise_tasklet(void *unused)
{
	tasklet_schedule(&tasklet);
}

static void wait_in_hardirq(void *unused)
{
	traffic_wait_at(HARDIRQ);
}

static int wait_in_nmi(unsigned int type, struct pt_regs *regs)
{
	if (smp_processor_id() != waiter_cpu || !READ_ONCE(nmi_expected))
		return NMI_DONE;
	WRITE_ONCE(nmi_expected, false);
	traffic_wait_at(NMI);
	return NMI_HANDLED;
}

static void start_wait(enum level level)
{
	if (level == TASK) {
		queue_work_on(waiter_cpu, system_highpri_wq, &task_work);
	} else if (level == NMI) {
		WRITE_ONCE(nmi_expected, true);
		apic->send_IPI_mask(cpumask_of(waiter_cpu), NMI_VECTOR);
	} else {
		smp_call_func_t call = level == SOFTIRQ ? raise_tasklet : wait_in_hardirq;

		smp_call_function_single(waiter_cpu, call, NULL, 0);
	}
}

static bool has_waiter(enum level level)
{
	return queued(&traffic_levels[level]);
}

static bool is_done(enum level level)
{
	/* Pairs with traffic_wait_at(). */
	return smp_load_acquire(&done[level]);
}

static int await(bool (*condition)(enum level level), enum level level)
{
	u64 deadline = ktime_get_ns() + HANDSHAKE_NS;

	while (!condition(level)) {
		if (ktime_get_ns() > deadline)
			return -ETIMEDOUT;
		cpu_relax();
	}
	return 0;
}

/* On PREEMPT_RT, no softirq interrupts a task. */
static bool exists(enum level level)
{
	return level != SOFTIRQ || !IS_ENABLED(CONFIG_PREEMPT_RT);
}

static int nest_once(u64 pause)
{
	int level, err = 0;

	for (level = TASK; level < NR_LEVELS; level++) {
		done[level] = false;
		arch_spin_lock(&traffic_levels[level]);
		force_queue(&traffic_levels[level]);
		if (!err && exists(level)) {
			start_wait(level);
			err = await(has_waiter, level);
		}
	}
	while (level--) {
		u64 start = ktime_get_ns();

		traffic_pass_time(TRAFFIC_RUNNING, pause);
		paused[level] += exists(level) ? ktime_get_ns() - start : 0;
		open_queue(&traffic_levels[level]);
		arch_spin_unlock(&traffic_levels[level]);
		if (!err && exists(level))
			err = await(is_done, level);
	}
	return err;
}

static int nest_rounds(const struct traffic_request *req, struct seq_buf *reply)
{
	unsigned int round;
	int level, err = 0;
	u64 inside = 0;

	memset(waited, 0, sizeof(waited));
	memset(paused, 0, sizeof(paused));
	for (round = 0; !err && round < req->count; round++) {
		waiter_cpu = cpumask_any_but(cpu_online_mask, get_cpu());
		err = waiter_cpu < nr_cpu_ids ? nest_once(req->hold_us * NSEC_PER_USEC) : -ENXIO;
		put_cpu();
		flush_work(&task_work);
		tasklet_kill(&tasklet);
	}

	/* A wait has its own pause, and none of those inside it. */
	for (level = NMI; level >= TASK; inside += paused[level--])
		seq_buf_printf(reply, "%s_lo=%llu %s_hi=%llu ", level_names[level], paused[level],
			       level_names[level], waited[level] - inside);
	return err;
}

int traffic_nest(const struct traffic_request *req, struct seq_buf *reply)
{
	int err;

	mutex_lock(&nest_mutex);
	err = register_nmi_handler(NMI_LOCAL, wait_in_nmi, 0, "lock_traffic");
	if (!err) {
		err = nest_rounds(req, reply);
		unregister_nmi_handler(NMI_LOCAL, "lock_traffic");
	}
	mutex_unlock(&nest_mutex);
	return err;
}

#else

int traffic_nest(const struct traffic_request *req, struct seq_buf *reply)
{
	return -EOPNOTSUPP;
}

#endif
