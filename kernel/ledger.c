// SPDX-License-Identifier: GPL-2.0
/*
 * The lasting form of the always-on counters. Rows collected from the probes'
 * tables are added up here, in process context and under the monitor's mutex.
 * When a ledger is full, an old account is retired to make room, so a lock that
 * turns hot after a month still gets one.
 */
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "ledger.h"
#include "lockset.h"
#include "place.h"
#include "symbol.h"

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
	struct lockcon_ksym sym;

	/* Only a task that uses a lock can tell its role, and it may not be the first. */
	if (!account->name && row->counts.contended && (is_stray(account) || row->key.place))
		account->name = lockcon_lock_name(row->key.lock, row->key.place);

	/* A return address may lie just past the end of its function. */
	if (!account->caller && row->key.caller && lockcon_symbol_find(row->key.caller - 1, &sym))
		account->caller = kasprintf(GFP_KERNEL, "%s+%#lx", sym.name, sym.offset + 1);
}

void lockcon_ledger_add_lock(struct lockcon_ledger *ledger, const struct lockcon_row *row)
{
	struct lockcon_key key = { .lock = row->key.lock, .type = row->key.type };
	struct lockcon_account *account = NULL;

	if (!(row->flags & LOCKCON_ROW_OVERFLOW))
		account = account_of(ledger, &key);
	if (account)
		name_lock(account, row);
	lockcon_counts_add(account ? &account->counts : &ledger->overflow, &row->counts);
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
	unsigned int i;

	list_for_each_entry_safe(account, next, &ledger->accounts, node)
		retire(ledger, account);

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
	INIT_LIST_HEAD(&ledger->accounts);
	lockcon_ledger_clear(ledger);
}
