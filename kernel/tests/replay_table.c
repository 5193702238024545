// SPDX-License-Identifier: GPL-2.0
/* Feeds the table random waits, and compares what is collected with plain arrays. */
#include <pthread.h>
#include <string.h>

#include "lib/store/table.h"
#include "test.h"

#define NR_LOCKS	300

struct sums {
	u64 waits, time, max;
};

static struct lockcon_table *table;
static struct sums given[nr_cpu_ids][NR_LOCKS], taken[NR_LOCKS], overflow;

static void add(struct sums *sums, u64 waits, u64 time, u64 max)
{
	sums->waits += waits;
	sums->time += time;
	sums->max = max > sums->max ? max : sums->max;
}

static void start(u32 rows)
{
	lockcon_table_free(table);
	table = lockcon_table_new(rows, NULL);
	memset(given, 0, sizeof(given));
	memset(taken, 0, sizeof(taken));
	overflow = (struct sums){};
}

static struct lockcon_counts *cell_of(unsigned int lock)
{
	struct lockcon_key2 key = { .lock = lock, .type = lock % LOCKCON_NR_TYPES };
	struct lockcon_key_regs regs = lockcon_key_to_regs(&key);
	struct lockcon_counts *counts;

	return lockcon_table_peek(table, &regs, &counts) ? counts : lockcon_table_get(table, &key);
}

static void write_to(struct lockcon_counts *cell, unsigned int lock, u64 time)
{
	struct lockcon_counts wait = {
		.contended = 1, .wait_total = time, .wait_min = time, .wait_max = time,
	};

	lockcon_counts_add(cell, &wait);
	add(&given[this_cpu][lock], 1, time, time);
}

static void give(unsigned int lock, u64 time)
{
	write_to(cell_of(lock), lock, time);
}

/* False at the end of a pass. */
static bool take(void)
{
	struct lockcon_row2 row;

	if (!lockcon_table_next(table, &row))
		return false;
	if (!row.flags)
		EXPECT(row.key.type, row.key.lock % LOCKCON_NR_TYPES);
	if (row.counts.contended)
		EXPECT(row.counts.wait_min <= row.counts.wait_max, true);
	add(row.flags ? &overflow : &taken[row.key.lock],
	    row.counts.contended, row.counts.wait_total, row.counts.wait_max);
	return true;
}

static void finish_pass(void)
{
	while (take())
		;
}

static void compare(void)
{
	struct sums missing = {};
	unsigned int lock, cpu;

	finish_pass();
	finish_pass();
	for (lock = 0; lock < NR_LOCKS; lock++) {
		struct sums all = {};

		for_each_possible_cpu(cpu)
			add(&all, given[cpu][lock].waits, given[cpu][lock].time,
			    given[cpu][lock].max);
		EXPECT(taken[lock].waits <= all.waits, true);
		if (taken[lock].waits == all.waits) {
			EXPECT(taken[lock].time, all.time);
			EXPECT(taken[lock].max, all.max);
		}
		add(&missing, all.waits - taken[lock].waits, all.time - taken[lock].time, 0);
	}
	EXPECT(overflow.waits, missing.waits);
	EXPECT(overflow.time, missing.time);
}

static void replay(u32 rows)
{
	unsigned int i;

	start(rows);
	for (i = 0; i < 5000; i++) {
		this_cpu = below(nr_cpu_ids);
		if (below(2))
			give(below(below(NR_LOCKS) + 1), below(100000));
		else if (below(50))
			take();
		else
			synchronize_rcu();
	}
	compare();
}

static void roomy(void)
{
	replay(8192);
	EXPECT(overflow.waits, 0);
}

static void cramped(void)
{
	replay(40);
	EXPECT(overflow.waits > 0, true);
}

static void late_hot_lock(void)
{
	unsigned int i;

	start(64);
	for (i = 1; i < NR_LOCKS; i++)
		give(i, 1);
	for (i = 0; i < 3; i++) {
		finish_pass();
		synchronize_rcu();
	}
	for (i = 0; i < 100; i++)
		give(0, 1);
	compare();
	EXPECT(overflow.waits > 0, true);
	EXPECT(taken[0].waits, 100);
}

/* Nobody reads, and other keys go on coming. */
static void hot_lock_in_a_flood(void)
{
	unsigned int i;

	start(32);
	this_cpu = 0;
	for (i = 1; i < NR_LOCKS; i++)
		give(i, 1);
	for (i = 1; i < NR_LOCKS; i++) {
		give(0, 1);
		give(i, 1);
	}
	compare();
	EXPECT(taken[0].waits > NR_LOCKS - 16, true);
}

/* A writer finds a cell, and writes to it only after the reader has closed it. */
static void slow_writer(void)
{
	struct lockcon_counts *cell;
	unsigned int i;

	start(64);
	cell = cell_of(7);
	for (i = 0; i < 5; i++)
		finish_pass();
	write_to(cell, 7, 42);
	synchronize_rcu();
	compare();
	EXPECT(taken[7].time, 42);
}

static unsigned int writers;

static void *writer(void *cpu)
{
	unsigned int state = seed + (uintptr_t)cpu, i;

	this_cpu = (uintptr_t)cpu;
	for (i = 0; i < 100000; i++) {
		rcu_read_lock();
		give(rand_r(&state) % (rand_r(&state) % NR_LOCKS + 1), rand_r(&state));
		rcu_read_unlock();
	}
	atomic_dec(&writers);
	return NULL;
}

static void threads(void)
{
	pthread_t ids[nr_cpu_ids];
	uintptr_t cpu;

	start(512);
	writers = nr_cpu_ids;
	for_each_possible_cpu(cpu)
		EXPECT(pthread_create(&ids[cpu], NULL, writer, (void *)cpu), 0);
	while (READ_ONCE(writers)) {
		finish_pass();
		synchronize_rcu();
	}
	for_each_possible_cpu(cpu)
		pthread_join(ids[cpu], NULL);
	compare();
}

const struct test table_tests[] = {
	{ "table: random waits and reads match the model", roomy, 20 },
	{ "table: what does not fit is in the overflow rows", cramped, 50 },
	{ "table: a lock that turns hot late gets a row", late_hot_lock, 1 },
	{ "table: even if the table stays full", hot_lock_in_a_flood, 1 },
	{ "table: a closed cell is kept for a grace period", slow_writer, 1 },
	{ "table: nothing is lost between real threads", threads, 3 },
	{}
};
