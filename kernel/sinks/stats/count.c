// SPDX-License-Identifier: GPL-2.0
/* The tables behind the always-on counters, and the rarer part of what the probes do to them. */
#include <linux/bitmap.h>

#include "core/backend.h"
#include "lib/naming/role.h"
#include "sinks/stats/count.h"
#include "sinks/stats/places.h"

/* The size of each table, which holds only what has happened in the last few seconds. */
#define BASE_ROWS	4096
#define ROWS_PER_CPU	128

struct lockcon_stats_sink lockcon_stats_sink __read_mostly;
DEFINE_PER_CPU(struct lockcon_cells [LOCKCON_NR_CONTEXTS], lockcon_spinners_cells);

/* The cell for @wait, when lockcon_table_peek() will not do. */
struct lockcon_counts *lockcon_stats_search(u32 keys, const struct lockcon_wait *wait)
{
	bool first = keys == LOCKCON_KEY_LOCK && wait->flags & LOCKCON_FIRST;
	struct lockcon_counts *counts;
	struct lockcon_key2 key __uninitialized;

	lockcon_make_key(&key, first ? keys | LOCKCON_KEY_CALLER : keys, NULL, wait, current);
	if (first)
		key.object = lockcon_stats_place_save(wait->lock);
	counts = lockcon_table_get(lockcon_stats_table(keys), &key);
	if (first) {
		lockcon_contended_add(lockcon_contended, wait->lock, wait->type);
		/* The lock was not yet in the filter when ftrace saw this acquisition. */
		if (!LOCKCON_PATCHED && READ_ONCE(lockcon_stats_sink.acquires))
			lockcon_counts_add_acquire(counts);
	}
	return counts;
}

void lockcon_stats_add_acquire(enum lockcon_context context, unsigned long lock,
			       enum lockcon_type type)
{
	const struct lockcon_wait call = lockcon_here(context, lock, type);

	if (!lockcon_stats_counts_acquires())
		return;

	lockcon_counts_add_acquire(lockcon_stats_cell(LOCKCON_KEY_TASK, context, &call));
	if (lockcon_contended_has(lockcon_contended, lock, type))
		lockcon_counts_add_acquire(lockcon_stats_cell(LOCKCON_KEY_LOCK, context, &call));
}

void lockcon_stats_sink_start(void)
{
	/* Publishes the tables; pairs with lockcon_stats_since(). */
	smp_store_release(&lockcon_stats_sink.since, lockcon_now());
}

/* No probe is using the tables when this returns. */
void lockcon_stats_sink_stop(void)
{
	WRITE_ONCE(lockcon_stats_sink.since, 0);
	synchronize_rcu();
}

/* The sink must be stopped. */
void lockcon_stats_sink_clear(void)
{
	lockcon_table_clear(lockcon_stats_sink.by_lock);
	lockcon_table_clear(lockcon_stats_sink.by_task);
	bitmap_zero(lockcon_contended, LOCKCON_CONTENDED_BITS);
	lockcon_long_waits_clear();
}

void lockcon_stats_sink_exit(void)
{
	lockcon_table_free(lockcon_stats_sink.by_lock);
	lockcon_table_free(lockcon_stats_sink.by_task);
}

int __init lockcon_stats_sink_init(void)
{
	u32 rows = BASE_ROWS + ROWS_PER_CPU * num_online_cpus();

	lockcon_stats_sink.by_lock = lockcon_table_new(rows, lockcon_role_of);
	lockcon_stats_sink.by_task = lockcon_table_new(rows, NULL);
	if (lockcon_stats_sink.by_lock && lockcon_stats_sink.by_task)
		return 0;
	lockcon_stats_sink_exit();
	return -ENOMEM;
}
