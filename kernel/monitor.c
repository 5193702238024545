// SPDX-License-Identifier: GPL-2.0
/* The recording that is always on, and the parameters that control it. */
#include <linux/bitmap.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#include "lockset.h"
#include "monitor.h"
#include "probe.h"
#include "recording.h"
#include "source.h"

/* Of each table. They hold only what has happened in the last few seconds. */
#define BASE_ROWS	4096
#define ROWS_PER_CPU	224

#define COLLECT_PERIOD		HZ
#define COLLECT_PERIOD_CROWDED	(HZ / 20)

enum { BY_LOCK, BY_TASK };

static DEFINE_MUTEX(monitor_mutex);	/* for all of the below */
static struct lockcon_totals totals;
static DECLARE_BITMAP(lockset, LOCKCON_LOCKSET_BITS);

static struct lockcon_recording rec = {
	.views		= {
		[BY_LOCK] = { .keys = LOCKCON_KEY_LOCK },
		[BY_TASK] = { .keys = LOCKCON_KEY_TASK },
	},
	.nr_views	= 2,
	.target		= LOCKCON_TARGET_ALL,
	.lockset	= lockset,
};

static bool enable = true;
static bool acquires;
/* Parameters can be written before the module's init, and after its exit. */
static bool ready;

static void collect(void)
{
	struct lockcon_row row;

	while (lockcon_table_next(rec.views[BY_LOCK].table, &row)) {
		lockcon_ledger_add_lock(&totals.locks, &row);
		cond_resched();
	}
	lockcon_ledger_tidy_locks(&totals.locks, lockset);

	while (lockcon_table_next(rec.views[BY_TASK].table, &row)) {
		lockcon_ledger_add_task(&totals.tasks, &row);
		cond_resched();
	}
	lockcon_ledger_tidy_tasks(&totals.tasks);
}

static void collect_work_fn(struct work_struct *work);
static DECLARE_DELAYED_WORK(collect_work, collect_work_fn);

static void collect_later(void)
{
	bool crowded = lockcon_table_crowded(rec.views[BY_LOCK].table) ||
		       lockcon_table_crowded(rec.views[BY_TASK].table);

	queue_delayed_work(system_power_efficient_wq, &collect_work,
			   crowded ? COLLECT_PERIOD_CROWDED :
				     round_jiffies_relative(COLLECT_PERIOD));
}

static void collect_work_fn(struct work_struct *work)
{
	mutex_lock(&monitor_mutex);
	if (totals.enabled) {
		collect();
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

static void set_recording(bool on)
{
	if (on == totals.enabled)
		return;

	totals.enabled = on;
	if (on) {
		lockcon_recording_start(&rec);
		collect_later();
	} else {
		lockcon_recording_stop(&rec);
		synchronize_rcu();
	}
}

/* Either reaches the state asked for, or changes nothing. */
static int apply(bool on, bool with_acquires)
{
	unsigned long sources = 0;
	int err;

	if (on)
		sources = LOCKCON_WAIT_SOURCES | (with_acquires ? LOCKCON_ACQUIRE_SOURCES : 0);
	err = lockcon_sources_get(sources);
	if (err)
		return err;

	if (rec.acquires != (on && with_acquires)) {
		WRITE_ONCE(rec.acquires, !rec.acquires);
		if (rec.acquires)
			static_branch_inc(&lockcon_acquire_details);
		else
			static_branch_dec(&lockcon_acquire_details);
	}
	set_recording(on);

	lockcon_sources_put(totals.sources);
	totals.sources = sources;
	totals.acquires = with_acquires;
	return 0;
}

static void reset(void)
{
	bool was_on = totals.enabled;

	set_recording(false);
	lockcon_table_clear(rec.views[BY_LOCK].table);
	lockcon_table_clear(rec.views[BY_TASK].table);
	lockcon_ledger_clear(&totals.locks);
	lockcon_ledger_clear(&totals.tasks);
	bitmap_zero(lockset, LOCKCON_LOCKSET_BITS);
	lockcon_losses_read(&totals.losses_before);
	totals.since = lockcon_now();
	set_recording(was_on);
}

static int set_switch(const char *text, const struct kernel_param *param)
{
	bool *value = param->arg, before;
	int err;

	mutex_lock(&monitor_mutex);
	before = *value;
	err = param_set_bool(text, param);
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
module_param_cb(acquires, &switch_ops, &acquires, 0644);
MODULE_PARM_DESC(acquires, "Count acquisitions in them too, at a cost to every lock (default 0)");

static int set_reset(const char *text, const struct kernel_param *param)
{
	bool wanted;
	int err = kstrtobool(text, &wanted);

	mutex_lock(&monitor_mutex);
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
	lockcon_ledger_clear(&totals.locks);
	lockcon_ledger_clear(&totals.tasks);
	lockcon_table_free(rec.views[BY_LOCK].table);
	lockcon_table_free(rec.views[BY_TASK].table);
}

int __init lockcon_monitor_init(void)
{
	u32 rows = BASE_ROWS + ROWS_PER_CPU * num_online_cpus();
	int err = -ENOMEM;

	lockcon_ledger_init(&totals.locks);
	lockcon_ledger_init(&totals.tasks);
	rec.views[BY_LOCK].table = lockcon_table_new(rows);
	rec.views[BY_TASK].table = lockcon_table_new(rows);
	totals.since = lockcon_now();

	mutex_lock(&monitor_mutex);
	if (rec.views[BY_LOCK].table && rec.views[BY_TASK].table)
		err = apply(enable, acquires);
	ready = !err;
	mutex_unlock(&monitor_mutex);

	if (err == -EOPNOTSUPP)
		pr_err("lockcon: this kernel cannot count acquisitions; load without acquires=1\n");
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
