// SPDX-License-Identifier: GPL-2.0
/*
 * Samples the running task at timer interrupts, which shows where a long hold is spent. A sample
 * stands for the time since the CPU's previous one.
 */
#include "core/task_state.h"
#include "lib/unwind/interrupted.h"
#include "sinks/recording/journal.h"
#include "sinks/stalls/census.h"
#include "sinks/stalls/ticks.h"

/* A little under the shortest period of the scheduler's tick. */
#define LEAST_PERIOD_NS	(900 * NSEC_PER_USEC)

static void tick(const struct lockcon_recording *rec, unsigned long ip, u64 now)
{
	struct lockcon_runs *runs = this_cpu_ptr(rec->histories->runs);
	struct lockcon_history *history;
	struct lockcon_entry2 entry = {
		.time	= now,
		.pid	= current->pid,
		.what	= LOCKCON_ENTRY_SAMPLE,
		.start	= runs->ticked ?: rec->start,
	};

	if (lockcon_elapsed(entry.start, now) < LEAST_PERIOD_NS)
		return;
	runs->ticked = now;
	if (!entry.pid)
		return;

	/* A task that keeps its CPU may be named as a rival before its next switch. */
	history = lockcon_history_of(rec->histories, current);
	if (history)
		lockcon_census_update(rec, history, current, now);
	if (!ip)
		return;
	entry.flags = lockcon_memory_work();
	entry.key.caller = lockcon_interrupted_function(ip);
	lockcon_journal_write(rec->journal, &entry, LOCKCON_UP_TO(key.caller));
}

void lockcon_journals_tick(unsigned long ip)
{
	struct lockcon_recording *rec;

	lockcon_for_each_running(rec)
		if (rec->stalls)
			tick(rec, ip, lockcon_now());
}
