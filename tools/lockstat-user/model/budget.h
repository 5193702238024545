/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_BUDGET_H
#define LOCKSTAT_BUDGET_H

#include <linux/types.h>

/* Captures keep the lines in this order. X(line, name, in words) */
#define BUDGET_LINES(X)							\
	X(RUNNING,	"running",	"running")			\
	X(CPU_WAIT,	"cpu_wait",	"waiting for a CPU")		\
	X(LOCKS,	"locks",	"asleep on locks")		\
	X(GRACE,	"grace",	"in grace periods")		\
	X(BLOCKED,	"blocked",	"blocked")			\
	X(ASLEEP,	"asleep",	"asleep by choice")

#define BUDGET_ID(id, ...) BUDGET_##id,

enum budget_line { BUDGET_LINES(BUDGET_ID) NR_BUDGET_LINES };

/**
 * struct budget - how the watched tasks' time divides; no nanosecond is in two lines
 * @nr_tasks: how many tasks there were; 0 if the recording has no budget
 * @nr_unsure: tasks left out because they exited before lockcon could tell whose they were
 * @cpu_wait_unknown: not 0 if the kernel does not count waits for a CPU
 * @lines: in nanoseconds
 * @busy: the time for which the machine's CPUs were not idle, by /proc/stat; 0 if not known
 * @stolen: the part of @busy that a hypervisor took
 * @interrupts: and that hard and soft interrupts took
 */
struct budget {
	__u64 nr_tasks;
	__u64 nr_unsure;
	__u64 cpu_wait_unknown;
	__u64 lines[NR_BUDGET_LINES];
	__u64 busy;
	__u64 stolen;
	__u64 interrupts;
};

enum budget_line budget_line_of(unsigned int type);

#endif /* LOCKSTAT_BUDGET_H */
