/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_TABLE_H
#define LOCKCON_TABLE_H

#include "counts.h"

struct lockcon_table;
struct task_struct;

/* Finds a key's place, which is done only when the key gets an entry. */
typedef u32 lockcon_place_fn(unsigned long lock, const struct task_struct *waiter);

struct lockcon_table *lockcon_table_new(u32 rows, lockcon_place_fn *place_of);
void lockcon_table_free(struct lockcon_table *table);
void lockcon_table_clear(struct lockcon_table *table);
void lockcon_table_watch(struct lockcon_table *table, u32 *epoch);

struct lockcon_counts *lockcon_table_get(struct lockcon_table *table,
					 const struct lockcon_key *key);
bool lockcon_table_next(struct lockcon_table *table, struct lockcon_row *row);
bool lockcon_table_crowded(const struct lockcon_table *table);

#endif /* LOCKCON_TABLE_H */
