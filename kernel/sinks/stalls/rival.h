/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a task's rival: the task that had the CPU while the first was waiting for that CPU. */
#ifndef LOCKCON_SINKS_STALLS_RIVAL_H
#define LOCKCON_SINKS_STALLS_RIVAL_H

#include <linux/compiler.h>
#include <linux/time64.h>
#include <linux/types.h>

#define LOCKCON_NR_RUNS		16
/* A shorter run is not remembered, and a shorter wait for a CPU has no rival. */
#define LOCKCON_LEAST_RUN_NS	(100 * NSEC_PER_USEC)

/* One stretch of time for which one task had a CPU. The idle task's pid is 0. */
struct lockcon_run {
	u64 start;
	u64 end;
	pid_t pid;
};

/**
 * struct lockcon_runs - the latest runs on one CPU
 * @now: the run that is going on, which has no end
 * @ticked: when a timer interrupt last looked at the running task; see ticks.c
 * @next: how many runs have been put in @ring
 * @ring: the latest runs that have ended
 *
 * Only that CPU writes them. Another CPU may read a torn run, and then names the wrong rival.
 */
struct lockcon_runs {
	struct lockcon_run now;
	u64 ticked;
	unsigned int next;
	struct lockcon_run ring[LOCKCON_NR_RUNS];
};

pid_t lockcon_rival(const struct lockcon_runs *runs, u64 from, u64 to);

static __always_inline void lockcon_runs_switch(struct lockcon_runs *runs, pid_t prev, pid_t next,
						u64 now)
{
	if (unlikely(now - runs->now.start >= LOCKCON_LEAST_RUN_NS))
		runs->ring[runs->next++ % LOCKCON_NR_RUNS] =
			(struct lockcon_run){ runs->now.start, now, prev };
	WRITE_ONCE(runs->now.start, now);
	WRITE_ONCE(runs->now.pid, next);
}

#endif /* LOCKCON_SINKS_STALLS_RIVAL_H */
