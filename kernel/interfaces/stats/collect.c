// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the always-on counters: a work item moves what the probes have counted out of their
 * tables, and into the lasting totals.
 */
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "interfaces/stats/collect.h"
#include "probe/acquire.h"
#include "sinks/stats/count.h"
#include "sources/source.h"

/* The most locks, or tasks, that have a total of their own. */
#define LOCK_TOTALS	4096
#define GRACE_TOTALS	512

#define COLLECT_PERIOD		HZ
#define COLLECT_PERIOD_CROWDED	(HZ / 20)

static DEFINE_MUTEX(stats_mutex);	/* protects stats, and reading the tables */
static struct lockcon_stats stats;

static struct lockcon_stats_group *group_for(const struct lockcon_row2 *row)
{
	return lockcon_is_grace(row->key.type) ? &stats.grace : &stats.lock;
}

/* A Bloom filter cannot delete, so it is rebuilt to take the retired locks out. */
static void tidy_contended(void)
{
	unsigned long *kept;

	if (!stats.lock.locks.removed && !stats.grace.locks.removed)
		return;
	kept = kvzalloc(sizeof(lockcon_contended), GFP_KERNEL | __GFP_NOWARN);
	if (!kept)
		return;

	lockcon_totals_list_locks(&stats.lock.locks, kept);
	lockcon_totals_list_locks(&stats.grace.locks, kept);
	lockcon_contended_replace(kept);
	kvfree(kept);
}

static void clear_totals(void)
{
	lockcon_totals_clear(&stats.lock.locks);
	lockcon_totals_clear(&stats.lock.tasks);
	lockcon_totals_clear(&stats.grace.locks);
	lockcon_totals_clear(&stats.grace.tasks);
}

/* A source gets no events while ftrace or kprobes are switched off. */
static void note_measured(void)
{
	if (stats.sources & ~stats.measured && !lockcon_sources_halted())
		stats.measured |= stats.sources & ~lockcon_sources_recheck();
}

static void collect(void)
{
	struct lockcon_row2 row;

	note_measured();
	lockcon_totals_forget_caller(&stats.lock.locks);
	lockcon_totals_forget_caller(&stats.grace.locks);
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
	if (on) {
		lockcon_stats_sink_start();
		collect_later();
	} else {
		lockcon_stats_sink_stop();
	}
}

static void set_acquires(bool on)
{
	if (on == lockcon_stats_sink.acquires)
		return;

	WRITE_ONCE(lockcon_stats_sink.acquires, on);
	if (on)
		lockcon_acquire_details_get();
	else
		lockcon_acquire_details_put();
}

/* Switches the counters on or off, to be fed by @sources. On error, nothing has changed. */
int lockcon_stats_configure(bool on, unsigned long sources, bool with_acquires)
{
	int err;

	mutex_lock(&stats_mutex);
	/*
	 * The keys are switched before the hook that tests them can run. QEMU can miss a change
	 * to code that another CPU is running for the first time, and the guest then oopses.
	 */
	if (on && with_acquires)
		lockcon_acquire_details_get();
	err = lockcon_sources_get(sources);
	if (!err) {
		set_acquires(on && with_acquires);
		set_counting(on);
		lockcon_sources_put(stats.sources);
		stats.sources = sources;
		note_measured();
		stats.acquires = with_acquires;
	}
	if (on && with_acquires)
		lockcon_acquire_details_put();
	mutex_unlock(&stats_mutex);
	return err;
}

void lockcon_stats_reset(void)
{
	bool was_on;

	mutex_lock(&stats_mutex);
	was_on = stats.enabled;
	set_counting(false);
	lockcon_stats_sink_clear();
	clear_totals();
	lockcon_sources_read_losses(&stats.losses_before);
	stats.since = lockcon_now();
	stats.measured = 0;
	note_measured();
	set_counting(was_on);
	mutex_unlock(&stats_mutex);
}

/* The counters start switched off. */
int __init lockcon_stats_init(void)
{
	lockcon_totals_init(&stats.lock.locks, LOCK_TOTALS);
	lockcon_totals_init(&stats.lock.tasks, LOCK_TOTALS);
	lockcon_totals_init(&stats.grace.locks, GRACE_TOTALS);
	lockcon_totals_init(&stats.grace.tasks, GRACE_TOTALS);
	stats.since = lockcon_now();
	return lockcon_stats_sink_init();
}

/* The counters must have been switched off. */
void lockcon_stats_exit(void)
{
	cancel_delayed_work_sync(&collect_work);
	clear_totals();
	lockcon_stats_sink_exit();
}
