/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_STATS_TOTALS_H
#define LOCKCON_INTERFACES_STATS_TOTALS_H

#include <linux/hashtable.h>
#include <linux/list.h>

#include "lib/naming/symbol.h"
#include "lib/store/counts.h"

/**
 * struct lockcon_name_sum - the waits for all locks of one name and type
 * @hash: in the table of names
 * @type: an enum lockcon_type
 * @counts: the waits that were collected while their lock had this name
 * @name: a lock's role or symbol, "lock@" and its first caller, or "-"
 *
 * A sum is freed only when the counters are reset, so its figures never fall.
 */
struct lockcon_name_sum {
	struct hlist_node hash;
	u8 type;
	struct lockcon_counts counts;
	char name[];
};

/**
 * struct lockcon_total - the always-on counters of one lock or task
 * @hash: in the hash table
 * @node: in the list
 * @id: never used for another
 * @key: a lock and its type, or a task and its latest name
 * @counts: its figures
 * @name: a lock's role or symbol, or NULL
 * @caller: the function that first waited for a lock, or NULL
 * @caller_address: that function's address, or 0
 * @object: from lockcon_stats_place_save(), or 0
 * @role: the lock's, or 0
 * @sum: the sum for a lock's present name, or NULL if it has yet to be looked up
 */
struct lockcon_total {
	struct hlist_node hash;
	struct list_head node;
	u64 id;
	struct lockcon_key2 key;
	struct lockcon_counts counts;
	char *name;
	char *caller;
	unsigned long caller_address;
	u32 object;
	u32 role;
	struct lockcon_name_sum *sum;
};

/**
 * struct lockcon_totals - a bounded set of totals, and the events that have none
 * @hash: the totals by key
 * @lru: the same, from the longest idle on
 * @nr: how many there are
 * @limit: how many there may be
 * @added: a total has been added since the tasks were last tidied
 * @removed: one has been retired since the locks were last listed
 * @retired: the sum of the totals that have been retired
 * @overflow: events that the probes had no room for
 * @contexts: events in interrupts, among the totals of tasks
 * @types: all of the events, by type
 * @names: among the totals of locks, the sums by name
 * @nr_names: how many sums there are; at most @limit
 * @unsummed: the waits for locks that are in none of those sums
 * @caller_address: the return address that was looked up last in this pass, or 0
 * @caller: its function
 *
 * The mutex in collect.c protects all of this, and every total and sum in it.
 */
struct lockcon_totals {
	DECLARE_HASHTABLE(hash, 12);
	struct list_head lru;
	unsigned int nr;
	unsigned int limit;
	bool added;
	bool removed;
	struct lockcon_counts retired;
	struct lockcon_counts overflow;
	struct lockcon_counts contexts[LOCKCON_NR_CONTEXTS];
	struct lockcon_counts types[LOCKCON_NR_TYPES];
	DECLARE_HASHTABLE(names, 9);
	unsigned int nr_names;
	struct lockcon_counts unsummed;
	unsigned long caller_address;
	struct lockcon_ksym caller;
};

void lockcon_totals_init(struct lockcon_totals *totals, unsigned int limit);
void lockcon_totals_clear(struct lockcon_totals *totals);
void lockcon_totals_forget_caller(struct lockcon_totals *totals);
void lockcon_totals_add_lock(struct lockcon_totals *totals, const struct lockcon_row2 *row);
void lockcon_totals_add_task(struct lockcon_totals *totals, const struct lockcon_row2 *row);
void lockcon_totals_list_locks(struct lockcon_totals *totals, unsigned long *contended);
void lockcon_totals_tidy_tasks(struct lockcon_totals *totals);

#endif /* LOCKCON_INTERFACES_STATS_TOTALS_H */
