/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_SAMPLER_CPUS_H
#define LOCKCON_SINKS_SAMPLER_CPUS_H

#include <linux/percpu.h>
#include <linux/smp.h>

/**
 * struct lockcon_instants - the one cache line that all CPUs read at each switch and wakeup
 * @latest: the time of the latest instant
 * @next: when the next one is due; U64_MAX once that has been published, until its timer has run
 * @next_ticks: about the same, on the cheap clock
 * @started: when the sampler last started
 * @dormant: the timer has stopped, because the machine was idle
 */
struct lockcon_instants {
	u64 latest;
	u64 next;
	u64 next_ticks;
	u64 started;
	bool dormant;
} ____cacheline_aligned;

extern struct lockcon_instants lockcon_instants;

static __always_inline u64 lockcon_latest_instant(void)
{
	return READ_ONCE(lockcon_instants.latest);
}

/**
 * struct lockcon_cpu - what the sampler keeps of one CPU, which alone writes it
 * @sampled: the latest instant for which the CPU has said what it was running
 * @switched: the latest instant after which it has switched tasks
 * @busy: its task is not the idle task
 * @won: the spinning lock that it last got by waiting, in the context of its task
 * @won_at: when
 * @window: when it began to count the two below
 * @nr_wakes: its wakeups that have needed samples: of sleeps by choice, and of forced ones
 */
struct lockcon_cpu {
	u64 sampled;
	u64 switched;
	bool busy;
	unsigned long won;
	u64 won_at;
	u64 window;
	unsigned int nr_wakes[2];
};

DECLARE_PER_CPU(struct lockcon_cpu, lockcon_cpus);

void lockcon_cpus_init(void);
void lockcon_cpus_flush(void);
void lockcon_cpus_exit(void);

/* These need the recursion guard. */
bool lockcon_may_sample_wake(bool is_forced, u64 now);
void lockcon_sample_cpu(struct pt_regs *regs);
bool lockcon_cpus_were_active(void);
unsigned int lockcon_cpus_interrupt(void);
bool lockcon_cpus_are_spinning(u64 now, bool *is_due);

#endif /* LOCKCON_SINKS_SAMPLER_CPUS_H */
