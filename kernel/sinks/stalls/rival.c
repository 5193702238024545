// SPDX-License-Identifier: GPL-2.0
/* See rival.h. */
#include <linux/minmax.h>

#include "core/wait.h"
#include "sinks/stalls/rival.h"

/* The pid of the task whose run covers the most time from @from to @to, or 0 if there is none. */
pid_t lockcon_rival(const struct lockcon_runs *runs, u64 from, u64 to)
{
	u64 longest = lockcon_elapsed(max(READ_ONCE(runs->now.start), from), to);
	pid_t rival = longest ? READ_ONCE(runs->now.pid) : 0;
	unsigned int i;

	for (i = 0; i < LOCKCON_NR_RUNS; i++) {
		/* The run's CPU may be overwriting it, which at worst names the wrong rival. */
		const struct lockcon_run run = data_race(runs->ring[i]);
		u64 overlap = lockcon_elapsed(max(run.start, from), min(run.end, to));

		if (overlap > longest) {
			longest = overlap;
			rival = run.pid;
		}
	}
	return rival;
}
