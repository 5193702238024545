/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_STORE_TABLE_H
#define LOCKCON_STORE_TABLE_H

#include <linux/build_bug.h>
#include <linux/cache.h>
#include <linux/hash.h>
#include <linux/smp.h>

#include "lib/store/counts.h"

struct task_struct;

/* Finds a key's place, which is done only when the key gets a cell. */
typedef u32 lockcon_place_fn(unsigned long lock, const struct task_struct *waiter);

struct lockcon_cell_counts {
	struct lockcon_counts counts;
	struct {
		u64 contended, failed, wait_total, wait_spin, acquires;
	} seen;
};

struct lockcon_cell {
	struct lockcon_key key;
	u64 tag;
	unsigned long rcu_cookie;
	struct lockcon_cell_counts cc;
} ____cacheline_aligned;

/* table.c explains it. @homes and @spare count the places where a search may start. */
struct lockcon_table {
	u32 size;
	u32 homes;
	u32 spare;
	u32 *states;
	struct lockcon_cell *cells;
	struct lockcon_overflow __percpu *overflow;
	lockcon_place_fn *place_of;
	u32 *version;

	/* The reader's. */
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
					 const struct lockcon_key *key);
struct lockcon_counts *lockcon_table_get_other(struct lockcon_table *table,
					       const struct lockcon_key *key);
bool lockcon_table_next(struct lockcon_table *table, struct lockcon_row *row);
bool lockcon_table_crowded(const struct lockcon_table *table);

/* The rest is inline, so that the fields which a caller's keys lack cost it nothing. */

/* Set in every hash, which is also the state of an open cell. */
#define LOCKCON_CELL_OPEN		4
#define LOCKCON_TAG_LENGTH_SHIFT	48

/**
 * struct lockcon_key_regs - a key in a form that stays in registers
 * @keys: the LOCKCON_KEY_* flags of the fields that may be set
 * @stack: as in struct lockcon_key
 * @tag: from lockcon_tag()
 * @lock: as in struct lockcon_key
 * @caller: likewise
 * @task_start: likewise
 * @cgroup: likewise
 * @comm: likewise
 */
struct lockcon_key_regs {
	u32 keys;
	u32 stack;
	u64 tag;
	u64 lock;
	u64 caller;
	u64 task_start;
	u64 cgroup;
	const char *comm;
};

/* The small fields of a key, and its writer: the pid, or below zero this CPU. */
static __always_inline u64 lockcon_tag(u32 pid, u8 type, u8 context, u8 length)
{
	return (pid ?: ~(u32)raw_smp_processor_id()) | (u64)type << 32 | (u64)context << 40 |
	       (u64)length << LOCKCON_TAG_LENGTH_SHIFT;
}

static __always_inline struct lockcon_key_regs lockcon_key_to_regs(const struct lockcon_key *key)
{
	return (struct lockcon_key_regs){
		U32_MAX, key->stack, lockcon_tag(key->pid, key->type, key->context, key->length),
		key->lock, key->caller, key->task_start, key->cgroup, key->comm,
	};
}

/* Names are left out: they seldom tell keys apart. */
static __always_inline u32 lockcon_key_hash(const struct lockcon_key_regs *regs)
{
	u64 rare = (regs->caller + (regs->cgroup << 32)) * GOLDEN_RATIO_64 +
		   ((u64)regs->stack << 24);

	return hash_64((regs->lock << 12) + regs->tag + rare, 32) | LOCKCON_CELL_OPEN;
}

static __always_inline size_t lockcon_scale(u32 hash, u32 nr)
{
	return (u64)hash * nr >> 32;
}

struct lockcon_name {
	u64 first, last;
} __packed;

/* memcmp() would be a call. */
static __always_inline bool lockcon_same_name(const char *a, const char *b)
{
	const struct lockcon_name *x = (void *)a, *y = (void *)b;

	static_assert(sizeof(*x) == LOCKCON_COMM_LEN);
	return x->first == y->first && x->last == y->last;
}

static __always_inline bool lockcon_cell_is(const struct lockcon_cell *cell,
					    const struct lockcon_key_regs *regs)
{
	const struct lockcon_key *key = &cell->key;

	return cell->tag == regs->tag &&
	       (!(regs->keys & LOCKCON_KEY_LOCK) || key->lock == regs->lock) &&
	       (!(regs->keys & LOCKCON_KEY_CALLER) || key->caller == regs->caller) &&
	       (!(regs->keys & LOCKCON_KEY_STACK) || key->stack == regs->stack) &&
	       (!(regs->keys & LOCKCON_KEY_CGROUP) || key->cgroup == regs->cgroup) &&
	       (!(regs->keys & LOCKCON_KEY_TASK) ||
		(key->task_start == regs->task_start && lockcon_same_name(key->comm, regs->comm)));
}

/* Whether *@counts, the first place to look, are what lockcon_table_get() would return. */
static __always_inline bool lockcon_table_peek(const struct lockcon_table *table,
					       const struct lockcon_key_regs *regs,
					       struct lockcon_counts **counts)
{
	u32 hash = lockcon_key_hash(regs);
	size_t i = lockcon_scale(hash, table->homes);
	struct lockcon_cell *cell = &table->cells[i];

	*counts = &cell->cc.counts;
	/* Pairs with the release in search(). */
	return likely(smp_load_acquire(&table->states[i]) == hash && lockcon_cell_is(cell, regs));
}

#endif /* LOCKCON_STORE_TABLE_H */
