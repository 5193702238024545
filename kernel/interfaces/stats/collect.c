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
#define LOCK_TOTALS	4096
#define GRACE_TOTALS	512

#define COLLECT_PERIOD		HZ
#define COLLECT_PERIOD_CROWDED	(HZ / 20)

static DEFINE_MUTEX(stats_mutex);	/* for all of the below */
static struct lockcon_stats stats;

static bool enable = true;
static bool silent_waits = LOCKCON_RETURN_HOOKS_SCALE;
static bool return_probes;
static bool acquires;
/* Parameters can be written before the module's init, and after its exit. */
static bool ready;

static struct lockcon_stats_group *group_for(const struct lockcon_row *row)
{
	return lockcon_is_grace(row->key.type) ? &stats.grace : &stats.lock;
}

/* Takes retired locks out of the set. A member that stays is never missing from it. */
static void tidy_contended(void)
{
	unsigned long *kept;
	unsigned int i;

	if (!stats.lock.locks.removed && !stats.grace.locks.removed)
		return;
	kept = kvzalloc(sizeof(lockcon_contended), GFP_KERNEL | __GFP_NOWARN);
	if (!kept)
		return;

	lockcon_totals_list_locks(&stats.lock.locks, kept);
	lockcon_totals_list_locks(&stats.grace.locks, kept);
	for (i = 0; i < ARRAY_SIZE(lockcon_contended); i++)
		if (READ_ONCE(lockcon_contended[i]) != kept[i])
			WRITE_ONCE(lockcon_contended[i], kept[i]);
	kvfree(kept);
}

static void clear_totals(void)
{
	lockcon_totals_clear(&stats.lock.locks);
	lockcon_totals_clear(&stats.lock.tasks);
	lockcon_totals_clear(&stats.grace.locks);
	lockcon_totals_clear(&stats.grace.tasks);
}

static void collect(void)
{
	struct lockcon_row row;

	while (lockcon_table_next(lockcon_stats_sink.by_lock, &row)) {
		lockcon_totals_add_lock(&group_for(&row)->locks, &row);
		cond_resched();
	}
	tidy_contended();

	while (lockcon_table_next(lockcon_stats_sink.by_task, &row)) {
		lockcon_totals_add_task(&group_for(&row)->tasks, &row);
		cond_resched();
	}
	lockcon_totals_tidy_tasks(&stats.lock.tasks);
	lockcon_totals_tidy_tasks(&stats.grace.tasks);
}

static void collect_work_fn(struct work_struct *work);
static DECLARE_DELAYED_WORK(collect_work, collect_work_fn);

static void collect_later(void)
{
	bool crowded = lockcon_table_crowded(lockcon_stats_sink.by_lock) ||
		       lockcon_table_crowded(lockcon_stats_sink.by_task);

	queue_delayed_work(system_power_efficient_wq, &collect_work,
			   crowded ? COLLECT_PERIOD_CROWDED :
			   round_jiffies_relative(COLLECT_PERIOD));
}

static void collect_work_fn(struct work_struct *work)
{
	mutex_lock(&stats_mutex);
	if (stats.enabled) {
		collect();
		/* Notices that ftrace or kprobes have been switched, though nobody asks. */
		lockcon_sources_recheck();
		collect_later();
	}
	mutex_unlock(&stats_mutex);
}

/* Brings the counters up to date, and keeps them still until lockcon_stats_unlock(). */
const struct lockcon_stats *lockcon_stats_lock(void)
{
	mutex_lock(&stats_mutex);
	collect();
	return &stats;
}

void lockcon_stats_unlock(void)
{
	mutex_unlock(&stats_mutex);
}

static void set_counting(bool on)
{
	if (on == stats.enabled)
		return;

	stats.enabled = on;
	/* Publishes the tables; pairs with lockcon_stats_since(). */
	smp_store_release(&lockcon_stats_sink.since, on ? lockcon_now() : 0);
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
		return lockcon_slowpaths_intrusive() & ~LOCKCON_SILENT_SOURCES;
	return lockcon_slowpaths_intrusive();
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

	if (lockcon_stats_sink.acquires != (on && with_acquires)) {
		WRITE_ONCE(lockcon_stats_sink.acquires, !lockcon_stats_sink.acquires);
		if (lockcon_stats_sink.acquires)
			static_branch_inc(&lockcon_acquire_details);
		else
			static_branch_dec(&lockcon_acquire_details);
	}
	set_counting(on);

	lockcon_sources_put(stats.sources);
	stats.sources = sources;
	stats.acquires = with_acquires;
	return 0;
}

static void reset(void)
{
	bool was_on = stats.enabled;

	set_counting(false);
	lockcon_table_clear(lockcon_stats_sink.by_lock);
	lockcon_table_clear(lockcon_stats_sink.by_task);
	clear_totals();
	bitmap_zero(lockcon_contended, LOCKCON_CONTENDED_BITS);
	lockcon_losses_read(&stats.losses_before);
	stats.since = lockcon_now();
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

	mutex_lock(&stats_mutex);
	before = *value;
	err = may_set() ?: param_set_bool(text, param);
	if (!err && ready)
		err = apply(enable, acquires);
	if (err)
		*value = before;
	mutex_unlock(&stats_mutex);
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

	mutex_lock(&stats_mutex);
	err = may_set() ?: kstrtobool(text, &wanted);
	if (!err && wanted && ready)
		reset();
	mutex_unlock(&stats_mutex);
	return err;
}

static const struct kernel_param_ops reset_ops = {
	.set	= set_reset,
};

module_param_cb(reset, &reset_ops, NULL, 0200);
MODULE_PARM_DESC(reset, "Write 1 to zero the always-on counters");

static void free_counters(void)
{
	clear_totals();
	lockcon_table_free(lockcon_stats_sink.by_lock);
	lockcon_table_free(lockcon_stats_sink.by_task);
}

int __init lockcon_stats_init(void)
{
	u32 rows = BASE_ROWS + ROWS_PER_CPU * num_online_cpus();
	int err = -ENOMEM;

	lockcon_totals_init(&stats.lock.locks, LOCK_TOTALS);
	lockcon_totals_init(&stats.lock.tasks, LOCK_TOTALS);
	lockcon_totals_init(&stats.grace.locks, GRACE_TOTALS);
	lockcon_totals_init(&stats.grace.tasks, GRACE_TOTALS);
	lockcon_stats_sink.by_lock = lockcon_table_new(rows, lockcon_role_of);
	lockcon_stats_sink.by_task = lockcon_table_new(rows, NULL);
	stats.since = lockcon_now();

	mutex_lock(&stats_mutex);
	if (lockcon_stats_sink.by_lock && lockcon_stats_sink.by_task)
		err = apply(enable, acquires);
	ready = !err;
	mutex_unlock(&stats_mutex);

	if (err == -EOPNOTSUPP)
		pr_err("lockcon: cannot hook the lock functions, for want of ftrace; load without acquires=1\n");
	if (err == -ENETDOWN)
		pr_err("lockcon: ftrace is switched off; set kernel.ftrace_enabled=1, or load without acquires=1\n");
	if (err)
		free_counters();
	return err;
}

void lockcon_stats_exit(void)
{
	mutex_lock(&stats_mutex);
	ready = false;
	apply(false, false);
	mutex_unlock(&stats_mutex);

	cancel_delayed_work_sync(&collect_work);
	free_counters();
}
