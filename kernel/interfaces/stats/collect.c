// SPDX-License-Identifier: GPL-2.0
/* Collects the always-on counters, and has the parameters that control them. */
#include <linux/bitmap.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "interfaces/access.h"
#include "interfaces/stats/collect.h"
#include "lib/naming/place.h"
#include "probe/probe.h"
#include "sinks/stats/count.h"
#include "sources/source.h"

/* Of each table. They hold only what has happened in the last few seconds. */
#define BASE_ROWS	4096
#define ROWS_PER_CPU	128

/* Of each ledger. */
#define LOCK_ACCOUNTS	4096
#define GRACE_ACCOUNTS	512

#define COLLECT_PERIOD		HZ
#define COLLECT_PERIOD_CROWDED	(HZ / 20)

static DEFINE_MUTEX(monitor_mutex);	/* for all of the below */
static struct lockcon_totals totals;

static bool enable = true;
static bool silent_waits = LOCKCON_RETURN_HOOKS_SCALE;
static bool return_probes;
static bool acquires;
/* Parameters can be written before the module's init, and after its exit. */
static bool ready;

static struct lockcon_books *books_for(const struct lockcon_row *row)
{
	return lockcon_is_grace(row->key.type) ? &totals.grace : &totals.lock;
}

/* Takes retired locks out of the set. A member that stays is never missing from it. */
static void tidy_lockset(void)
{
	unsigned long *kept;
	unsigned int i;

	if (!totals.lock.locks.closed && !totals.grace.locks.closed)
		return;
	kept = kvzalloc(sizeof(lockcon_lockset), GFP_KERNEL | __GFP_NOWARN);
	if (!kept)
		return;

	lockcon_ledger_list_locks(&totals.lock.locks, kept);
	lockcon_ledger_list_locks(&totals.grace.locks, kept);
	for (i = 0; i < ARRAY_SIZE(lockcon_lockset); i++)
		if (READ_ONCE(lockcon_lockset[i]) != kept[i])
			WRITE_ONCE(lockcon_lockset[i], kept[i]);
	kvfree(kept);
}

static void clear_books(void)
{
	lockcon_ledger_clear(&totals.lock.locks);
	lockcon_ledger_clear(&totals.lock.tasks);
	lockcon_ledger_clear(&totals.grace.locks);
	lockcon_ledger_clear(&totals.grace.tasks);
}

static void collect(void)
{
	struct lockcon_row row;

	while (lockcon_table_next(lockcon_always.by_lock, &row)) {
		lockcon_ledger_add_lock(&books_for(&row)->locks, &row);
		cond_resched();
	}
	tidy_lockset();

	while (lockcon_table_next(lockcon_always.by_task, &row)) {
		lockcon_ledger_add_task(&books_for(&row)->tasks, &row);
		cond_resched();
	}
	lockcon_ledger_tidy_tasks(&totals.lock.tasks);
	lockcon_ledger_tidy_tasks(&totals.grace.tasks);
}

static void collect_work_fn(struct work_struct *work);
static DECLARE_DELAYED_WORK(collect_work, collect_work_fn);

static void collect_later(void)
{
	bool crowded = lockcon_table_crowded(lockcon_always.by_lock) ||
		       lockcon_table_crowded(lockcon_always.by_task);

	queue_delayed_work(system_power_efficient_wq, &collect_work,
			   crowded ? COLLECT_PERIOD_CROWDED :
				     round_jiffies_relative(COLLECT_PERIOD));
}

static void collect_work_fn(struct work_struct *work)
{
	mutex_lock(&monitor_mutex);
	if (totals.enabled) {
		collect();
		/* Notices that ftrace or kprobes have been switched, though nobody asks. */
		lockcon_sources_deaf();
		collect_later();
	}
	mutex_unlock(&monitor_mutex);
}

/* Brings the counters up to date, and keeps them still until lockcon_monitor_unlock(). */
const struct lockcon_totals *lockcon_monitor_lock(void)
{
	mutex_lock(&monitor_mutex);
	collect();
	return &totals;
}

void lockcon_monitor_unlock(void)
{
	mutex_unlock(&monitor_mutex);
}

static void set_counting(bool on)
{
	if (on == totals.enabled)
		return;

	totals.enabled = on;
	/* Publishes the tables; pairs with lockcon_always_since(). */
	smp_store_release(&lockcon_always.since, on ? lockcon_now() : 0);
	if (on)
		collect_later();
	else
		synchronize_rcu();
}

/* The sources that are left out unless the user has accepted what they do to stack dumps. */
static unsigned long unwelcome_sources(void)
{
	if (return_probes)
		return 0;
	/* Where silent_waits is off by default, setting it is acceptance enough. */
	if (!LOCKCON_RETURN_HOOKS_SCALE)
		return lockcon_hooks_intrusive() & ~LOCKCON_SILENT_SOURCES;
	return lockcon_hooks_intrusive();
}

/* Either reaches the state asked for, or changes nothing. */
static int apply(bool on, bool with_acquires)
{
	unsigned long sources = LOCKCON_WAIT_SOURCES & lockcon_sources(LOCKCON_AVAILABLE);
	int err;

	sources &= ~unwelcome_sources();
	if (!silent_waits)
		sources &= ~LOCKCON_SILENT_SOURCES;
	if (with_acquires)
		sources |= LOCKCON_ACQUIRE_SOURCES;
	if (!on)
		sources = 0;
	err = lockcon_sources_get(sources);
	if (err)
		return err;

	if (lockcon_always.acquires != (on && with_acquires)) {
		WRITE_ONCE(lockcon_always.acquires, !lockcon_always.acquires);
		if (lockcon_always.acquires)
			static_branch_inc(&lockcon_acquire_details);
		else
			static_branch_dec(&lockcon_acquire_details);
	}
	set_counting(on);

	lockcon_sources_put(totals.sources);
	totals.sources = sources;
	totals.acquires = with_acquires;
	return 0;
}

static void reset(void)
{
	bool was_on = totals.enabled;

	set_counting(false);
	lockcon_table_clear(lockcon_always.by_lock);
	lockcon_table_clear(lockcon_always.by_task);
	clear_books();
	bitmap_zero(lockcon_lockset, LOCKCON_LOCKSET_BITS);
	lockcon_losses_read(&totals.losses_before);
	totals.since = lockcon_now();
	set_counting(was_on);
}

/* The files' mode would let in the root of a user namespace that maps uid 0. */
static int may_set(void)
{
	return ready ? lockcon_may_count() : 0;
}

static int set_switch(const char *text, const struct kernel_param *param)
{
	bool *value = param->arg, before;
	int err;

	mutex_lock(&monitor_mutex);
	before = *value;
	err = may_set() ?: param_set_bool(text, param);
	if (!err && ready)
		err = apply(enable, acquires);
	if (err)
		*value = before;
	mutex_unlock(&monitor_mutex);
	return err;
}

static const struct kernel_param_ops switch_ops = {
	.flags	= KERNEL_PARAM_OPS_FL_NOARG,
	.set	= set_switch,
	.get	= param_get_bool,
};

module_param_cb(enable, &switch_ops, &enable, 0644);
MODULE_PARM_DESC(enable, "Keep the always-on counters (default 1)");
module_param_cb(silent_waits, &switch_ops, &silent_waits, 0644);
MODULE_PARM_DESC(silent_waits, "Include the waits that no tracepoint reports (default 1 from 6.7)");
module_param_cb(return_probes, &switch_ops, &return_probes, 0644);
MODULE_PARM_DESC(return_probes, "Include the waits whose hooks hide a caller from stack dumps (default 0)");
module_param_cb(acquires, &switch_ops, &acquires, 0644);
MODULE_PARM_DESC(acquires, "Count acquisitions in them too, at a cost to every lock (default 0)");

static int set_reset(const char *text, const struct kernel_param *param)
{
	bool wanted;
	int err;

	mutex_lock(&monitor_mutex);
	err = may_set() ?: kstrtobool(text, &wanted);
	if (!err && wanted && ready)
		reset();
	mutex_unlock(&monitor_mutex);
	return err;
}

static const struct kernel_param_ops reset_ops = {
	.set	= set_reset,
};

module_param_cb(reset, &reset_ops, NULL, 0200);
MODULE_PARM_DESC(reset, "Write 1 to zero the always-on counters");

static void free_counters(void)
{
	clear_books();
	lockcon_table_free(lockcon_always.by_lock);
	lockcon_table_free(lockcon_always.by_task);
}

int __init lockcon_monitor_init(void)
{
	u32 rows = BASE_ROWS + ROWS_PER_CPU * num_online_cpus();
	int err = -ENOMEM;

	lockcon_ledger_init(&totals.lock.locks, LOCK_ACCOUNTS);
	lockcon_ledger_init(&totals.lock.tasks, LOCK_ACCOUNTS);
	lockcon_ledger_init(&totals.grace.locks, GRACE_ACCOUNTS);
	lockcon_ledger_init(&totals.grace.tasks, GRACE_ACCOUNTS);
	lockcon_always.by_lock = lockcon_table_new(rows, lockcon_role_of);
	lockcon_always.by_task = lockcon_table_new(rows, NULL);
	totals.since = lockcon_now();

	mutex_lock(&monitor_mutex);
	if (lockcon_always.by_lock && lockcon_always.by_task)
		err = apply(enable, acquires);
	ready = !err;
	mutex_unlock(&monitor_mutex);

	if (err == -EOPNOTSUPP)
		pr_err("lockcon: cannot hook the lock functions, for want of ftrace; load without acquires=1\n");
	if (err == -ENETDOWN)
		pr_err("lockcon: ftrace is switched off; set kernel.ftrace_enabled=1, or load without acquires=1\n");
	if (err)
		free_counters();
	return err;
}

void lockcon_monitor_exit(void)
{
	mutex_lock(&monitor_mutex);
	ready = false;
	apply(false, false);
	mutex_unlock(&monitor_mutex);

	cancel_delayed_work_sync(&collect_work);
	free_counters();
}
