// SPDX-License-Identifier: GPL-2.0
/* The life of a recording: its memory, its start and its stop. */
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "core/ticks.h"
#include "lib/naming/place.h"
#include "lib/user/user_stacks.h"
#include "sinks/recording/in_flight.h"
#include "sinks/recording/recording.h"
#include "sinks/recording/waits.h"

/* The default size of a table. */
#define BASE_ROWS	32768
#define ROWS_PER_CPU	1024

/* How many rows each table of a recording has. A watch counts nothing. */
u32 lockcon_recording_rows(const struct lockcon_config *config)
{
	if (config->flags & LOCKCON_RECORD_WATCH)
		return 1;
	return config->rows ?: BASE_ROWS + ROWS_PER_CPU * num_online_cpus();
}

static struct lockcon_table *new_table(const struct lockcon_config *config)
{
	return lockcon_table_new(lockcon_recording_rows(config),
				 config->keys & LOCKCON_KEY_LOCK ? lockcon_place_of : NULL);
}

/*
 * Fills in all of @rec but its filter, its objects, its index, its stream and its holders, for a
 * reader that is the current task. Call lockcon_recording_free() even if this fails.
 */
int lockcon_recording_init(struct lockcon_recording *rec, const struct lockcon_config *config)
{
	rec->types = config->flags & LOCKCON_RECORD_WATCH ? 0 : config->types ?: U32_MAX;
	rec->row_keys = config->keys;
	if (config->flags & LOCKCON_RECORD_BY_LOCK)
		rec->row_keys &= LOCKCON_KEY_LOCK;
	rec->deep_stack = config->max_stack;
	rec->max_stack = rec->row_keys & LOCKCON_KEY_STACK ? config->max_stack : 0;
	if (task_active_pid_ns(current) != &init_pid_ns)
		rec->pid_ns = get_pid_ns(task_active_pid_ns(current));
	rec->keys = config->keys;
	rec->holder_keys = config->holder_keys;
	rec->table = new_table(config);

	if ((config->keys | config->holder_keys) & LOCKCON_KEY_USER_STACK) {
		bool every = config->flags & LOCKCON_RECORD_EVERY_USER_STACK;

		rec->user_stacks = lockcon_user_stacks_new(rec->pid_ns ?: &init_pid_ns, every);
		if (!rec->user_stacks)
			return -ENOMEM;
	}
	if (config->flags & (LOCKCON_RECORD_STALLS | LOCKCON_RECORD_WATCH))
		lockcon_filter_leave_out_current(&rec->filter);
	if (config->flags & LOCKCON_RECORD_HOLDS) {
		rec->holds = new_table(config);
		if (!rec->holds || lockcon_hold_cache_init(&rec->cache, config->keys))
			return -ENOMEM;
		lockcon_table_watch(rec->holds, &rec->cache.version);
	}
	return rec->table ? 0 : -ENOMEM;
}

/* Frees the filter too, and leaves @rec all zeroes. */
void lockcon_recording_free(struct lockcon_recording *rec)
{
	kvfree(rec->in_flight);
	lockcon_user_stacks_free(rec->user_stacks);
	free_percpu(rec->cache.known);
	lockcon_table_free(rec->holds);
	lockcon_table_free(rec->table);
	lockcon_filter_free(&rec->filter);
	if (rec->pid_ns)
		put_pid_ns(rec->pid_ns);
	*rec = (struct lockcon_recording){};
}

/* The sources that feed @rec must be attached, and stay so until it has stopped. */
void lockcon_recording_start(struct lockcon_recording *rec)
{
	rec->start = lockcon_now();
	rec->start_ticks = lockcon_ticks();
	rec->stop = U64_MAX;
	lockcon_running_add(rec);
}

/*
 * Each wait that began before the stop is either counted as ended, or kept as in flight:
 * by the search below, or by its own probe if it ends before the search gets to it.
 * No probe is using @rec when this returns.
 */
int lockcon_recording_stop(struct lockcon_recording *rec)
{
	/* Without this memory the recording still stops, and the error is returned. */
	rec->in_flight = lockcon_in_flight_new();

	/* Waits are counted until the store, so nothing may come between that and the reading. */
	local_irq_disable();
	/* Publishes rec->in_flight; pairs with lockcon_recordings_add_wait(). */
	smp_store_release(&rec->stop, lockcon_now());
	local_irq_enable();
	/* After this, no probe is about to count a wait that the search can still find. */
	synchronize_rcu();
	lockcon_recording_keep_in_flight(rec);
	/* And after this, each wait that the search has missed has been kept by its probe. */
	synchronize_rcu();

	lockcon_running_remove(rec);
	return lockcon_in_flight_close(rec->in_flight);
}
