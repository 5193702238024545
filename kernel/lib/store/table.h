/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_STORE_TABLE_H
#define LOCKCON_STORE_TABLE_H

#include <linux/cache.h>

#include "lib/store/counts.h"
#include "lib/store/key_fields.h"

struct task_struct;

/* Finds a key's place, which is done only when the key gets a cell. */
typedef u32 lockcon_place_fn(unsigned long lock, const struct task_struct *waiter);

/**
 * struct lockcon_cell_counts - the counts of a cell or an overflow row
 * @counts: only the cell's one writer writes them, and the reader reads them at any time
 * @seen: the sums as the reader last collected them; only the reader uses them
 */
struct lockcon_cell_counts {
	struct lockcon_counts counts;
	struct {
		u64 contended, failed, wait_total, wait_spin, acquires;
	} seen;
};

/**
 * struct lockcon_cell - the counts of one key and one writer
 * @key: set by the writer while the cell is CLAIMED, and constant until it is FREE again
 * @tag: from lockcon_tag(); likewise
 * @rcu_cookie: the grace period after which a CLOSED cell is freed; only the reader uses it
 * @cc: the counts
 */
struct lockcon_cell {
	struct lockcon_key2 key;
	u64 tag;
	unsigned long rcu_cookie;
	struct lockcon_cell_counts cc;
} ____cacheline_aligned;

/**
 * struct lockcon_table - a table of counts. The fields down to @version are constant once in use.
 * @size: how many cells there are
 * @homes: how many of those a key may hash to
 * @spare: how many a hot key may hash to, in the reserve at the end
 * @states: the state of each cell; writers claim with cmpxchg(), the reader closes and frees
 * @cells: the cells
 * @overflow: each CPU's rows for the keys that found no room
 * @place_of: fills in a new cell's place, or NULL
 * @version: from lockcon_table_watch(), or NULL
 * @cursor: where the pass has got to. From here on, the fields are the one reader's.
 * @in_use: how many cells this pass has found in use
 * @closed_some: this pass has closed a cell, and so needs a grace period
 * @crowded: the last pass found over a quarter of the cells in use
 */
struct lockcon_table {
	u32 size;
	u32 homes;
	u32 spare;
	u32 *states;
	struct lockcon_cell *cells;
	struct lockcon_overflow __percpu *overflow;
	lockcon_place_fn *place_of;
	u32 *version;

	u32 cursor ____cacheline_aligned;
	u32 in_use;
	bool closed_some;
	bool crowded;
};

struct lockcon_table *lockcon_table_new(u32 rows, lockcon_place_fn *place_of);
void lockcon_table_free(struct lockcon_table *table);
void lockcon_table_clear(struct lockcon_table *table);
void lockcon_table_watch(struct lockcon_table *table, u32 *version);

struct lockcon_counts *lockcon_table_get(struct lockcon_table *table,
					 const struct lockcon_key2 *key);
struct lockcon_counts *lockcon_table_get_other(struct lockcon_table *table,
					       const struct lockcon_key2 *key,
					       enum lockcon_context writer);
bool lockcon_table_next(struct lockcon_table *table, struct lockcon_row2 *row);
bool lockcon_table_crowded(const struct lockcon_table *table);

/* The rest is inline, so that the fields which a caller's keys lack cost it nothing. */

/* Set in every hash, which is also the state of an open cell. */
#define LOCKCON_CELL_OPEN		4

static __always_inline u32 lockcon_cell_hash(const struct lockcon_key_regs *regs)
{
	return lockcon_key_hash(regs) | LOCKCON_CELL_OPEN;
}

/* Maps @hash to a number below @nr, without a division. */
static __always_inline size_t lockcon_scale(u32 hash, u32 nr)
{
	return (u64)hash * nr >> 32;
}

static __always_inline bool lockcon_cell_is(const struct lockcon_cell *cell,
					    const struct lockcon_key_regs *regs)
{
	return cell->tag == regs->tag && lockcon_key_is(&cell->key, regs);
}

/* Whether *@counts, the first place to look, are what lockcon_table_get() would return. */
static __always_inline bool lockcon_table_peek(const struct lockcon_table *table,
					       const struct lockcon_key_regs *regs,
					       struct lockcon_counts **counts)
{
	u32 hash = lockcon_cell_hash(regs);
	size_t i = lockcon_scale(hash, table->homes);
	struct lockcon_cell *cell = &table->cells[i];

	*counts = &cell->cc.counts;
	/* Pairs with the release in search(). */
	return likely(smp_load_acquire(&table->states[i]) == hash && lockcon_cell_is(cell, regs));
}

#endif /* LOCKCON_STORE_TABLE_H */
