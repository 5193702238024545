// SPDX-License-Identifier: GPL-2.0
/*
 * The lasting form of the always-on counters. Rows collected from the probes'
 * tables are added up here, in process context and under the monitor's mutex.
 * When a ledger is full, an old account is retired to make room, so a lock that
 * turns hot after a month still gets one.
 *
 * A ledger of locks also adds each row to a sum for its lock's name. Monitoring
 * systems need counters that never fall, and a sum over the live accounts of a
 * name would fall whenever one of them was retired or renamed.
 */
#include <linux/jhash.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "interfaces/stats/totals.h"
#include "lib/naming/place.h"
#include "lib/naming/symbol.h"
#include "sinks/stats/contended_filter.h"

static u64 last_id;

/* An account by lock may hold only acquisitions, if the lockset mistook its lock. */
static bool is_stray(const struct lockcon_account *account)
{
	return account->key.lock && !account->counts.contended;
}

static void retire(struct lockcon_ledger *ledger, struct lockcon_account *account)
{
	if (!is_stray(account))
		lockcon_counts_add(&ledger->retired, &account->counts);
	hash_del(&account->hash);
	list_del(&account->node);
	kfree(account->name);
	kfree(account->caller);
	kfree(account);
	ledger->nr_accounts--;
	ledger->closed = true;
}

/* Finds or opens the account of @key, apart from its name; NULL if memory is short. */
static struct lockcon_account *account_of(struct lockcon_ledger *ledger,
					  const struct lockcon_key *key)
{
	struct lockcon_account *account;
	u64 hash = key->lock ^ key->pid;

	hash_for_each_possible(ledger->hash, account, hash, hash) {
		if (!memcmp(&account->key, key, offsetof(struct lockcon_key, comm))) {
			list_move_tail(&account->node, &ledger->accounts);
			return account;
		}
	}

	account = kzalloc(sizeof(*account), GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY);
	if (!account)
		return NULL;
	if (ledger->nr_accounts == ledger->limit)
		retire(ledger, list_first_entry(&ledger->accounts, typeof(*account), node));

	account->id = ++last_id;
	account->key = *key;
	account->counts = LOCKCON_NO_COUNTS;
	hash_add(ledger->hash, &account->hash, hash);
	list_add_tail(&account->node, &ledger->accounts);
	ledger->nr_accounts++;
	ledger->opened = true;
	return account;
}

/* Names are copied at once, as the module that they are in may be unloaded. */
static void name_lock(struct lockcon_account *account, const struct lockcon_row *row)
{
	const char *name = account->name, *caller = account->caller;
	struct lockcon_ksym sym;

	/* Only a task that uses a lock can tell its role, and it may not be the first. */
	if (!account->name && row->counts.contended && (is_stray(account) || row->key.place))
		account->name = lockcon_lock_name(row->key.lock, row->key.place);

	/* A return address may lie just past the end of its function. */
	if (!account->caller && row->key.caller && lockcon_symbol_find(row->key.caller - 1, &sym))
		account->caller = kasprintf(GFP_KERNEL, "%s+%#lx", sym.name, sym.offset + 1);

	/* The earlier waits stay in the sum for the earlier name. */
	if (account->name != name || account->caller != caller)
		account->sum = NULL;
}

/* Finds the sum for @name and @type, or makes one if there are fewer than @limit sums. */
static struct lockcon_name_sum *sum_for_name(struct lockcon_ledger *ledger, const char *name,
					     u8 type, unsigned int limit)
{
	size_t size = strlen(name) + 1;
	u32 hash = jhash(name, size, type);
	struct lockcon_name_sum *sum;

	hash_for_each_possible(ledger->names, sum, hash, hash)
		if (sum->type == type && !strcmp(sum->name, name))
			return sum;

	if (ledger->nr_names >= limit)
		return NULL;
	sum = kmalloc(struct_size(sum, name, size), GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY);
	if (!sum)
		return NULL;
	sum->type = type;
	sum->counts = LOCKCON_NO_COUNTS;
	memcpy(sum->name, name, size);
	hash_add(ledger->names, &sum->hash, hash);
	ledger->nr_names++;
	return sum;
}

/*
 * Returns NULL if there is no room for the name of @account.
 *
 * A static array of locks has a name for each element, such as "table+0x40", and
 * could use up every sum. So a name with an offset gets its own sum only while
 * half of the sums are free. After that, new elements share the name "table+*".
 */
static struct lockcon_name_sum *sum_for_account(struct lockcon_ledger *ledger,
						const struct lockcon_account *account)
{
	const char *source = account->name ?: account->caller ?: "-";
	int length = strcspn(source, "+");
	struct lockcon_name_sum *sum;
	char name[KSYM_NAME_LEN];

	if (!account->name && account->caller) {
		snprintf(name, sizeof(name), "lock@%.*s", length, source);
	} else if (source[length]) {
		sum = sum_for_name(ledger, source, account->key.type, ledger->limit / 2);
		if (sum)
			return sum;
		snprintf(name, sizeof(name), "%.*s+*", length, source);
	} else {
		strscpy(name, source, sizeof(name));
	}
	return sum_for_name(ledger, name, account->key.type, ledger->limit);
}

void lockcon_ledger_add_lock(struct lockcon_ledger *ledger, const struct lockcon_row *row)
{
	struct lockcon_key key = { .lock = row->key.lock, .type = row->key.type };
	struct lockcon_account *account = NULL;

	if (!(row->flags & LOCKCON_ROW_OVERFLOW))
		account = account_of(ledger, &key);
	if (!account) {
		lockcon_counts_add(&ledger->overflow, &row->counts);
		lockcon_counts_add(&ledger->unsummed, &row->counts);
		return;
	}

	name_lock(account, row);
	lockcon_counts_add(&account->counts, &row->counts);
	if (is_stray(account))
		return;
	if (!account->sum)
		account->sum = sum_for_account(ledger, account);
	lockcon_counts_add(account->sum ? &account->sum->counts : &ledger->unsummed, &row->counts);
}

void lockcon_ledger_add_task(struct lockcon_ledger *ledger, const struct lockcon_row *row)
{
	struct lockcon_key key = { .pid = row->key.pid, .task_start = row->key.task_start };
	struct lockcon_account *account = NULL;

	lockcon_counts_add(&ledger->types[row->key.type], &row->counts);
	if (row->key.context != LOCKCON_CONTEXT_TASK) {
		lockcon_counts_add(&ledger->contexts[row->key.context], &row->counts);
		return;
	}

	if (!(row->flags & LOCKCON_ROW_OVERFLOW))
		account = account_of(ledger, &key);
	if (account && row->counts.last >= account->counts.last)
		memcpy(account->key.comm, row->key.comm, sizeof(key.comm));
	lockcon_counts_add(account ? &account->counts : &ledger->overflow, &row->counts);
}

/* Adds the locks that have an account to @lockset. */
void lockcon_ledger_list_locks(struct lockcon_ledger *ledger, unsigned long *lockset)
{
	struct lockcon_account *account;

	list_for_each_entry(account, &ledger->accounts, node)
		if (!is_stray(account))
			lockcon_lockset_add(lockset, account->key.lock, account->key.type);
	ledger->closed = false;
}

static bool is_dead(const struct lockcon_key *key)
{
	struct task_struct *task;
	bool dead;

	rcu_read_lock();
	task = pid_task(find_pid_ns(key->pid, &init_pid_ns), PIDTYPE_PID);
	dead = key->pid && (!task || task->start_time != key->task_start);
	rcu_read_unlock();
	return dead;
}

/* Keeps the dead to half of the ledger at most, so that the living are seldom retired. */
void lockcon_ledger_tidy_tasks(struct lockcon_ledger *ledger)
{
	struct lockcon_account *account, *next;

	if (!ledger->opened)
		return;
	list_for_each_entry_safe(account, next, &ledger->accounts, node) {
		if (ledger->nr_accounts <= ledger->limit / 2)
			break;
		if (is_dead(&account->key))
			retire(ledger, account);
	}
	ledger->opened = false;
}

/* Frees the accounts and zeroes the counters. Ids go on from where they were. */
void lockcon_ledger_clear(struct lockcon_ledger *ledger)
{
	struct lockcon_account *account, *next;
	struct lockcon_name_sum *sum;
	struct hlist_node *next_sum;
	unsigned int i;

	list_for_each_entry_safe(account, next, &ledger->accounts, node)
		retire(ledger, account);
	hash_for_each_safe(ledger->names, i, next_sum, sum, hash) {
		hash_del(&sum->hash);
		kfree(sum);
	}
	ledger->nr_names = 0;

	ledger->unsummed = LOCKCON_NO_COUNTS;
	ledger->retired = LOCKCON_NO_COUNTS;
	ledger->overflow = LOCKCON_NO_COUNTS;
	for (i = 0; i < LOCKCON_NR_CONTEXTS; i++)
		ledger->contexts[i] = LOCKCON_NO_COUNTS;
	for (i = 0; i < LOCKCON_NR_TYPES; i++)
		ledger->types[i] = LOCKCON_NO_COUNTS;
}

void lockcon_ledger_init(struct lockcon_ledger *ledger, unsigned int limit)
{
	ledger->limit = limit;
	hash_init(ledger->hash);
	hash_init(ledger->names);
	INIT_LIST_HEAD(&ledger->accounts);
	lockcon_ledger_clear(ledger);
}
