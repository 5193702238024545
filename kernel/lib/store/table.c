// SPDX-License-Identifier: GPL-2.0
/*
 * Where the probes leave their counts until a reader collects them: a hash table
 * with open addressing and bounded linear probing.
 *
 * A wait is counted with its lock held, so a row that all the waiters wrote to
 * would lengthen the very critical section that is being measured. Here every
 * cell has one writer: a task, if the key names one, or else one context of
 * one CPU. Counting takes no atomic operation and shares no cache line. The
 * price is that a key may have many cells, and the reader adds them up. That
 * in turn makes duplicates harmless, so a search may stop at the first free
 * cell, and cells can be freed without tombstones.
 *
 * Counts only rise. The reader remembers what it has seen of each, and takes
 * the difference; a field that it reads too early is made up next time.
 *
 *	     writer           writer           reader
 *	FREE ------> CLAIMED -------> (hash) ---------> CLOSED
 *	  ^  cmpxchg        key is set        gone cold    |
 *	  `------------------------------------------------'
 *	       reader, after a grace period and a last look
 *
 * Writers run with preemption off, so after that grace period none is left who
 * found the cell open. The states are in an array of their own, which is
 * written only when a cell changes hands.
 *
 * A burst of keys that each come once can fill the table faster than any reader
 * empties it. So a reserve at its end is kept for keys that prove to be hot: each
 * CPU holds a majority vote among those that it had no room for.
 */
#include <linux/atomic.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "core/halt.h"
#include "lib/store/table.h"

#define REACH		32	/* cells that a key may be from its hash */
#define OVERFLOW_ROWS	(LOCKCON_NR_CONTEXTS * LOCKCON_NR_TYPES)
#define WARM		4	/* events in a pass that keep a cell in a crowded table */
#define RESERVE_SHARE	8
#define NR_CANDIDATES	128
#define HOT		8	/* votes that let a key into the reserve */

/* The states of a cell that is not open. */
enum { FREE, CLAIMED, CLOSED };

struct lockcon_overflow {
	struct lockcon_cell_counts cc[OVERFLOW_ROWS];
	struct candidate {
		u32 hash;
		u32 votes;
	} candidates[NR_CANDIDATES];
};

/* Finds or claims a cell within reach of the @ith. NULL if there is no room. */
static __always_inline struct lockcon_counts *search(struct lockcon_table *table, size_t i,
						     const struct lockcon_key2 *key, u64 tag,
						     u32 hash)
{
	struct lockcon_key_regs regs = lockcon_key_to_regs(key);
	u32 *state = &table->states[i], *end = state + REACH;

	regs.tag = tag;
	do {
		/* Pairs with the release below, in another writer. */
		u32 now = smp_load_acquire(state);
		struct lockcon_cell *cell;

		if (now != hash && now != FREE)
			continue;
		cell = &table->cells[state - table->states];
		if (now == hash && lockcon_cell_is(cell, &regs))
			return &cell->cc.counts;

		/* The acquire pairs with the release in visit_cell(). */
		if (now == FREE && cmpxchg_acquire(state, FREE, CLAIMED) == FREE) {
			cell->key = *key;
			if (table->place_of)
				cell->key.place = table->place_of(key->lock, current);
			cell->tag = regs.tag;
			cell->cc = (struct lockcon_cell_counts){ .counts = LOCKCON_NO_COUNTS };
			/* Publishes the key to visit_cell() and to other writers. */
			smp_store_release(state, hash);
			return &cell->cc.counts;
		}
	} while (++state < end);
	return NULL;
}

/*
 * A Boyer-Moore majority vote, per CPU, among the keys that share this candidate. An
 * interrupt may race with the update; at worst a wait goes to the overflow row.
 */
static bool is_hot(struct candidate *candidate, u32 hash)
{
	u32 votes = READ_ONCE(candidate->votes);

	if (READ_ONCE(candidate->hash) == hash)
		votes += votes < 2 * HOT;
	else if (votes)
		votes--;
	else
		WRITE_ONCE(candidate->hash, hash);
	WRITE_ONCE(candidate->votes, votes);
	return votes >= HOT && READ_ONCE(candidate->hash) == hash;
}

static noinline struct lockcon_counts *last_resort(struct lockcon_table *table,
						   const struct lockcon_key2 *key, u64 tag,
						   u32 hash, enum lockcon_context writer)
{
	struct lockcon_overflow *overflow = this_cpu_ptr(table->overflow);
	struct lockcon_counts *counts = NULL;

	if (is_hot(&overflow->candidates[hash / 8 % NR_CANDIDATES], hash))
		counts = search(table, table->size - REACH - lockcon_scale(hash, table->spare),
				key, tag, hash);
	return counts ?: &overflow->cc[writer * LOCKCON_NR_TYPES + key->type].counts;
}

static __always_inline struct lockcon_counts *get(struct lockcon_table *table,
						  const struct lockcon_key2 *key,
						  const struct lockcon_key_regs *regs,
						  enum lockcon_context writer)
{
	u32 hash = lockcon_cell_hash(regs);

	return search(table, lockcon_scale(hash, table->homes), key, regs->tag, hash) ?:
	       last_resort(table, key, regs->tag, hash, writer);
}

/**
 * lockcon_table_get - find counts that only the caller writes to
 * @table: where
 * @key: for what; its context must be the caller's, and its task if it has one
 *
 * Return: the counts, good until preemption is enabled. If there is no room,
 * they are those of an overflow row.
 */
struct lockcon_counts *lockcon_table_get(struct lockcon_table *table,
					 const struct lockcon_key2 *key)
{
	const struct lockcon_key_regs regs = lockcon_key_to_regs(key);

	return get(table, key, &regs, key->context);
}

/*
 * The same for a @key that may name another task or context.
 * The cell's writer is this CPU's context @writer. The task's start, its name and the low bits of
 * its pid tell such cells apart.
 */
struct lockcon_counts *lockcon_table_get_other(struct lockcon_table *table,
					       const struct lockcon_key2 *key,
					       enum lockcon_context writer)
{
	struct lockcon_key_regs regs = lockcon_key_to_regs(key);
	u8 contexts = (key->context + 1) * LOCKCON_NR_CONTEXTS + writer;

	regs.tag = lockcon_tag(0, key->type, contexts, key->length) |
		   (u64)key->pid << (LOCKCON_TAG_LENGTH_SHIFT + 8);
	return get(table, key, &regs, writer);
}

/* Makes @table raise *@version whenever a cached cell may have gone; see hold_cache.h. */
void lockcon_table_watch(struct lockcon_table *table, u32 *version)
{
	table->version = version;
}

static void raise_version(struct lockcon_table *table)
{
	if (!table->version)
		return;
	/* Whoever sees this also sees the cell's new state; pairs with hold_cell(). */
	smp_store_release(table->version, *table->version + 2);
}

static u64 unseen(const u64 *count, u64 *seen)
{
	u64 delta = READ_ONCE(*count) - *seen;

	if (!delta || lockcon_broken((s64)delta > 0))
		return 0;
	*seen += delta;
	return delta;
}

/* Takes what is new in @cc, and says whether anything is. */
static bool collect(struct lockcon_cell_counts *cc, struct lockcon_counts *delta)
{
	const struct lockcon_counts *counts = &cc->counts;

	delta->contended = unseen(&counts->contended, &cc->seen.contended);
	delta->failed = unseen(&counts->failed, &cc->seen.failed);
	delta->wait_total = unseen(&counts->wait_total, &cc->seen.wait_total);
	delta->wait_spin = unseen(&counts->wait_spin, &cc->seen.wait_spin);
	delta->acquires = unseen(&counts->acquires, &cc->seen.acquires);
	/* Pairs with lockcon_counts_add(): these cover every wait counted above. */
	smp_rmb();
	delta->wait_min = READ_ONCE(counts->wait_min);
	delta->wait_max = READ_ONCE(counts->wait_max);
	delta->last = READ_ONCE(counts->last);

	return delta->contended | delta->failed | delta->wait_total | delta->wait_spin |
	       delta->acquires;
}

static bool visit_cell(struct lockcon_table *table, u32 i, struct lockcon_row2 *row)
{
	struct lockcon_cell *cell = &table->cells[i];
	/* Pairs with the release in search(). */
	u32 state = smp_load_acquire(&table->states[i]);
	bool abandoned, news;

	if (state == FREE || state == CLAIMED)
		return false;
	table->in_use++;

	abandoned = state == CLOSED && poll_state_synchronize_rcu(cell->rcu_cookie);
	news = collect(&cell->cc, &row->counts);
	row->flags = 0;
	row->key = cell->key;

	if (abandoned) {
		/* Done reading; pairs with the claim in search(). */
		smp_store_release(&table->states[i], FREE);
		raise_version(table);
	} else if (state != CLOSED &&
		   row->counts.contended + row->counts.acquires < (table->crowded ? WARM : 1)) {
		WRITE_ONCE(table->states[i], CLOSED);
		raise_version(table);
		cell->rcu_cookie = get_state_synchronize_rcu();
		table->closed_some = true;
	}
	return news;
}

/* Moves the cursor past the cells that are free, which most are. False at the end of the cells. */
static bool skip_free(struct lockcon_table *table)
{
	const u32 *state = table->states + min(table->cursor, table->size);
	const u32 *end = table->states + table->size;

	if (state == end)
		return false;
	/* A cell that is being claimed meanwhile is left to the next pass. */
	while (end - state >= 8 && !data_race(state[0] | state[1] | state[2] | state[3] | state[4] |
					      state[5] | state[6] | state[7]))
		state += 8;
	while (state < end && READ_ONCE(*state) == FREE)
		state++;
	table->cursor = state - table->states;
	return state < end;
}

static bool visit_overflow(struct lockcon_table *table, u32 n, struct lockcon_row2 *row)
{
	u32 cpu = n / OVERFLOW_ROWS, i = n % OVERFLOW_ROWS;

	if (!cpu_possible(cpu))
		return false;

	row->flags = LOCKCON_ROW_OVERFLOW;
	row->key = (struct lockcon_key2){
		.context = i / LOCKCON_NR_TYPES,
		.type = i % LOCKCON_NR_TYPES,
	};
	return collect(&per_cpu_ptr(table->overflow, cpu)->cc[i], &row->counts);
}

/**
 * lockcon_table_next - collect the next counts that have changed
 * @table: from where; the caller keeps other readers out
 * @row: receives their key, and what is new in them
 *
 * Return: false at the end of a pass. The next call begins another.
 */
bool lockcon_table_next(struct lockcon_table *table, struct lockcon_row2 *row)
{
	while (skip_free(table))
		if (visit_cell(table, table->cursor++, row))
			return true;
	while (table->cursor < table->size + nr_cpu_ids * OVERFLOW_ROWS)
		if (visit_overflow(table, table->cursor++ - table->size, row))
			return true;

	if (table->closed_some)
		start_poll_synchronize_rcu();
	table->crowded = table->in_use > table->size / 4;
	table->closed_some = false;
	table->in_use = 0;
	table->cursor = 0;
	return false;
}

/* Whether the last pass found enough in use that the next should come soon. */
bool lockcon_table_crowded(const struct lockcon_table *table)
{
	return table->crowded;
}

/* No writer may be running. */
void lockcon_table_clear(struct lockcon_table *table)
{
	unsigned int cpu, i;

	memset(table->states, FREE, table->size * sizeof(*table->states));
	for_each_possible_cpu(cpu)
		for (i = 0; i < OVERFLOW_ROWS; i++)
			per_cpu_ptr(table->overflow, cpu)->cc[i] =
				(struct lockcon_cell_counts){ .counts = LOCKCON_NO_COUNTS };
}

struct lockcon_table *lockcon_table_new(u32 rows, lockcon_place_fn *place_of)
{
	struct lockcon_table *table = kzalloc(sizeof(*table), GFP_KERNEL);

	if (!table)
		return NULL;

	table->place_of = place_of;
	table->homes = rows < REACH ? 1 : rows - REACH + 1;
	table->spare = rows / RESERVE_SHARE + 1;
	table->size = table->homes + table->spare + 2 * (REACH - 1);
	table->states = vmalloc_array(table->size, sizeof(*table->states));
	table->cells = vmalloc_array(table->size, sizeof(*table->cells));
	table->overflow = alloc_percpu(struct lockcon_overflow);
	if (!table->states || !table->cells || !table->overflow) {
		lockcon_table_free(table);
		return NULL;
	}
	lockcon_table_clear(table);
	return table;
}

void lockcon_table_free(struct lockcon_table *table)
{
	if (!table)
		return;
	free_percpu(table->overflow);
	vfree(table->cells);
	vfree(table->states);
	kfree(table);
}
