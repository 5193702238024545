// SPDX-License-Identifier: GPL-2.0
/*
 * The lasting form of the always-on counters. Rows collected from the probes' tables are
 * added up here, in process context and under the collector's mutex. Each lock or task has
 * a total, in a hash table with LRU eviction: when the table is full, the total that has
 * been idle longest is retired, so a lock that turns hot after a month still gets one.
 *
 * The totals by lock also add each row to a sum for its lock's name. Monitoring systems
 * need counters that never fall, and a sum over the live totals of a name would fall
 * whenever one of them was retired or renamed.
 */
#include <linux/jhash.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "interfaces/stats/totals.h"
#include "lib/naming/lock_name.h"
#include "sinks/stats/contended_filter.h"

static u64 last_id;

/* A total by lock may hold only acquisitions, if the contended filter mistook its lock. */
static bool is_stray(const struct lockcon_total *total)
{
	return total->key.lock && !total->counts.contended;
}

static void retire(struct lockcon_totals *totals, struct lockcon_total *total)
{
	if (!is_stray(total))
		lockcon_counts_add(&totals->retired, &total->counts);
	hash_del(&total->hash);
	list_del(&total->node);
	kfree(total->name);
	kfree(total->caller);
	kfree(total);
	totals->nr--;
	totals->removed = true;
}

/* Finds or opens the total of @key, apart from its name; NULL if memory is short. */
static struct lockcon_total *total_of(struct lockcon_totals *totals,
				      const struct lockcon_key2 *key)
{
	struct lockcon_total *total;
	u64 hash = key->lock ^ key->pid;

	hash_for_each_possible(totals->hash, total, hash, hash) {
		if (!memcmp(&total->key, key, offsetof(struct lockcon_key2, comm))) {
			list_move_tail(&total->node, &totals->lru);
			return total;
		}
	}

	total = kzalloc(sizeof(*total), GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY);
	if (!total)
		return NULL;
	if (totals->nr == totals->limit)
		retire(totals, list_first_entry(&totals->lru, typeof(*total), node));

	total->id = ++last_id;
	total->key = *key;
	total->counts = LOCKCON_NO_COUNTS;
	hash_add(totals->hash, &total->hash, hash);
	list_add_tail(&total->node, &totals->lru);
	totals->nr++;
	totals->added = true;
	return total;
}

/* A flood of new locks has few callers, and looking one up takes thousands of instructions. */
static char *name_caller(struct lockcon_totals *totals, unsigned long address)
{
	struct lockcon_ksym *sym = &totals->caller;

	/* A return address may lie just past the end of its function. */
	if (address != totals->caller_address)
		totals->caller_address = lockcon_symbol_find(address - 1, sym) ? address : 0;
	if (!totals->caller_address)
		return NULL;
	return kasprintf(GFP_KERNEL, "%s+%#lx", sym->name, sym->offset + 1);
}

/* Names are copied at once, as the module that they are in may be unloaded. */
static void name_lock(struct lockcon_totals *totals, struct lockcon_total *total,
		      const struct lockcon_row2 *row)
{
	const char *name = total->name, *caller = total->caller;

	/* Only a task that uses a lock can tell its role, and it may not be the first. */
	if (!total->name && row->counts.contended && (is_stray(total) || row->key.place))
		total->name = lockcon_lock_name(row->key.lock, row->key.place);

	if (!total->caller && row->key.caller)
		total->caller = name_caller(totals, row->key.caller);

	total->caller_address = total->caller_address ?: row->key.caller;
	total->object = total->object ?: row->key.object;
	total->role = total->role ?: row->key.place;

	/* The earlier waits stay in the sum for the earlier name. */
	if (total->name != name || total->caller != caller)
		total->sum = NULL;
}

/* Finds the sum for @name and @type, or makes one if there are fewer than @limit sums. */
static struct lockcon_name_sum *sum_for_name(struct lockcon_totals *totals, const char *name,
					     u8 type, unsigned int limit)
{
	size_t size = strlen(name) + 1;
	u32 hash = jhash(name, size, type);
	struct lockcon_name_sum *sum;

	hash_for_each_possible(totals->names, sum, hash, hash)
		if (sum->type == type && !strcmp(sum->name, name))
			return sum;

	if (totals->nr_names >= limit)
		return NULL;
	sum = kmalloc(struct_size(sum, name, size), GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY);
	if (!sum)
		return NULL;
	sum->type = type;
	sum->counts = LOCKCON_NO_COUNTS;
	memcpy(sum->name, name, size);
	hash_add(totals->names, &sum->hash, hash);
	totals->nr_names++;
	return sum;
}

/*
 * Returns NULL if there is no room for the name of @total.
 *
 * A static array of locks has a name for each element, such as "table+0x40", and
 * could use up every sum. So a name with an offset gets its own sum only while
 * half of the sums are free. After that, new elements share the name "table+*".
 */
static struct lockcon_name_sum *sum_for_total(struct lockcon_totals *totals,
					      const struct lockcon_total *total)
{
	const char *source = total->name ?: total->caller ?: "-";
	int length = strcspn(source, "+");
	struct lockcon_name_sum *sum;
	char name[KSYM_NAME_LEN];

	if (!total->name && total->caller) {
		snprintf(name, sizeof(name), "lock@%.*s", length, source);
	} else if (source[length]) {
		sum = sum_for_name(totals, source, total->key.type, totals->limit / 2);
		if (sum)
			return sum;
		snprintf(name, sizeof(name), "%.*s+*", length, source);
	} else {
		strscpy(name, source, sizeof(name));
	}
	return sum_for_name(totals, name, total->key.type, totals->limit);
}

void lockcon_totals_add_lock(struct lockcon_totals *totals, const struct lockcon_row2 *row)
{
	struct lockcon_key2 key = { .lock = row->key.lock, .type = row->key.type };
	const struct lockcon_counts *new_to_sum;
	struct lockcon_total *total = NULL;

	if (!(row->flags & LOCKCON_ROW_OVERFLOW))
		total = total_of(totals, &key);
	if (!total) {
		lockcon_counts_add(&totals->overflow, &row->counts);
		lockcon_counts_add(&totals->unsummed, &row->counts);
		return;
	}

	name_lock(totals, total, row);
	/* Rows come in any order, so acquisitions may have come before the lock's first wait. */
	new_to_sum = is_stray(total) ? &total->counts : &row->counts;
	lockcon_counts_add(&total->counts, &row->counts);
	if (is_stray(total))
		return;
	if (!total->sum)
		total->sum = sum_for_total(totals, total);
	lockcon_counts_add(total->sum ? &total->sum->counts : &totals->unsummed, new_to_sum);
}

void lockcon_totals_add_task(struct lockcon_totals *totals, const struct lockcon_row2 *row)
{
	struct lockcon_key2 key = { .pid = row->key.pid, .task_start = row->key.task_start };
	struct lockcon_total *total = NULL;

	lockcon_counts_add(&totals->types[row->key.type], &row->counts);
	if (row->key.context != LOCKCON_CONTEXT_TASK) {
		lockcon_counts_add(&totals->contexts[row->key.context], &row->counts);
		return;
	}

	if (!(row->flags & LOCKCON_ROW_OVERFLOW))
		total = total_of(totals, &key);
	if (total && row->counts.last >= total->counts.last)
		memcpy(total->key.comm, row->key.comm, sizeof(key.comm));
	lockcon_counts_add(total ? &total->counts : &totals->overflow, &row->counts);
}

/* For the start of a pass over the rows. Another module may have a caller's address by now. */
void lockcon_totals_forget_caller(struct lockcon_totals *totals)
{
	totals->caller_address = 0;
}

/* Adds the locks that have a total to @contended. */
void lockcon_totals_list_locks(struct lockcon_totals *totals, unsigned long *contended)
{
	struct lockcon_total *total;

	list_for_each_entry(total, &totals->lru, node)
		if (!is_stray(total))
			lockcon_contended_add(contended, total->key.lock, total->key.type);
	totals->removed = false;
}

static bool is_dead(const struct lockcon_key2 *key)
{
	struct task_struct *task;
	bool dead;

	rcu_read_lock();
	task = pid_task(find_pid_ns(key->pid, &init_pid_ns), PIDTYPE_PID);
	dead = key->pid && (!task || task->start_time != key->task_start);
	rcu_read_unlock();
	return dead;
}

/* Keeps the dead to half of the totals at most, so that the living are seldom retired. */
void lockcon_totals_tidy_tasks(struct lockcon_totals *totals)
{
	struct lockcon_total *total, *next;

	if (!totals->added)
		return;
	list_for_each_entry_safe(total, next, &totals->lru, node) {
		if (totals->nr <= totals->limit / 2)
			break;
		if (is_dead(&total->key))
			retire(totals, total);
	}
	totals->added = false;
}

/* Frees the totals and zeroes the counters. Ids go on from where they were. */
void lockcon_totals_clear(struct lockcon_totals *totals)
{
	struct lockcon_total *total, *next;
	struct lockcon_name_sum *sum;
	struct hlist_node *next_sum;
	unsigned int i;

	list_for_each_entry_safe(total, next, &totals->lru, node)
		retire(totals, total);
	hash_for_each_safe(totals->names, i, next_sum, sum, hash) {
		hash_del(&sum->hash);
		kfree(sum);
	}
	totals->nr_names = 0;

	totals->unsummed = LOCKCON_NO_COUNTS;
	totals->retired = LOCKCON_NO_COUNTS;
	totals->overflow = LOCKCON_NO_COUNTS;
	for (i = 0; i < LOCKCON_NR_CONTEXTS; i++)
		totals->contexts[i] = LOCKCON_NO_COUNTS;
	for (i = 0; i < LOCKCON_NR_TYPES; i++)
		totals->types[i] = LOCKCON_NO_COUNTS;
}

void lockcon_totals_init(struct lockcon_totals *totals, unsigned int limit)
{
	totals->limit = limit;
	hash_init(totals->hash);
	hash_init(totals->names);
	INIT_LIST_HEAD(&totals->lru);
	lockcon_totals_clear(totals);
}
