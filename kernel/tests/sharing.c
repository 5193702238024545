// SPDX-License-Identifier: GPL-2.0
/*
 * A benchmark: threads count waits for the same few locks in the module's own table.
 * It prints how many cache lines more than one of them wrote to, and the time of an event,
 * beside that of the plain alternative: one row for each lock, with atomic counts.
 */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "lib/store/table.h"

#define NR_LOCKS	4
#define EVENTS		20000000
#define LINE		64

static struct lockcon_table *table;
static struct lockcon_counts rows[NR_LOCKS] ____cacheline_aligned;
static uintptr_t written[nr_cpu_ids][NR_LOCKS];
static unsigned int events;
static bool atomic;

static __always_inline struct lockcon_counts *count(unsigned int lock, u64 time)
{
	const struct lockcon_key2 key = { .lock = 0x1000 * (lock + 1) };
	const struct lockcon_key_regs regs = lockcon_key_to_regs(&key);
	struct lockcon_counts *counts = &rows[lock];

	if (atomic) {
		atomic_inc(&counts->contended);
		atomic_add(time, &counts->wait_total);
		return counts;
	}
	if (!lockcon_table_peek(table, &regs, &counts))
		counts = lockcon_table_get(table, &key);
	lockcon_counts_add_wait(counts, time, time, false, time);
	return counts;
}

static void *wait_often(void *cpu)
{
	unsigned int i;

	this_cpu = (uintptr_t)cpu;
	for (i = 0; i < events; i++)
		count(i % NR_LOCKS, i);
	for (i = 0; i < NR_LOCKS; i++)
		written[this_cpu][i] = (uintptr_t)count(i, 1);
	return NULL;
}

static bool overlap(uintptr_t a, uintptr_t b)
{
	const size_t last = sizeof(struct lockcon_counts) - 1;

	return a / LINE <= (b + last) / LINE && b / LINE <= (a + last) / LINE;
}

/* How many of the threads' rows have a line in common with another thread's. */
static unsigned int shared_rows(unsigned int threads)
{
	unsigned int nr = 0, a, b;

	for (a = 0; a < threads * NR_LOCKS; a++) {
		bool shared = false;

		for (b = 0; b < threads * NR_LOCKS; b++)
			shared |= a / NR_LOCKS != b / NR_LOCKS &&
				  overlap(written[a / NR_LOCKS][a % NR_LOCKS],
					  written[b / NR_LOCKS][b % NR_LOCKS]);
		nr += shared;
	}
	return nr;
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static void run(unsigned int threads, bool timed)
{
	pthread_t ids[nr_cpu_ids];
	double start = seconds();
	uintptr_t i;

	events = timed ? EVENTS : NR_LOCKS;
	lockcon_table_clear(table);
	for (i = 0; i < threads; i++)
		if (pthread_create(&ids[i], NULL, wait_often, (void *)i))
			abort();
	for (i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);

	printf("%-12s %3u threads: %4u of %4u rows share a line",
	       atomic ? "atomic rows" : "the table", threads, shared_rows(threads),
	       threads * NR_LOCKS);
	printf(timed ? ", %.1f ns an event\n" : "\n", (seconds() - start) * 1e9 / EVENTS);
}

int main(void)
{
	unsigned int cores = sysconf(_SC_NPROCESSORS_ONLN), threads, design;

	/* As large as the always-on counters make it. */
	table = lockcon_table_new(4096 + 128 * nr_cpu_ids, NULL);
	if (!table)
		return 1;

	for (design = 0; design < 2; design++) {
		atomic = design;
		for (threads = 1; threads <= cores && threads < nr_cpu_ids; threads *= 2)
			run(threads, true);
		run(nr_cpu_ids, false);
	}
	return 0;
}
