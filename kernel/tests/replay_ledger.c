// SPDX-License-Identifier: GPL-2.0
/* Feeds small ledgers more locks and tasks than they hold, and checks where each wait went. */
#include "interfaces/stats/totals.h"
#include "lib/naming/place.h"
#include "lib/naming/symbol.h"
#include "sinks/stats/contended_filter.h"
#include "test.h"

#define LIMIT		8
#define NR_LOCKS	40
#define NR_PIDS		20
#define STEPS		2000

/* A lock's address gives its name: "static_N" below ARRAY, "array+N" below HEAP, or none. */
#define ARRAY		0x1000
#define HEAP		0x2000
/* The kernel's text has two functions, "first" and "second". */
#define FUNCTION_SIZE	0x100
#define FIRST		0x100
#define SECOND		0x200

static struct lockcon_ledger ledger;
/* By pid. One with no start time does not exist. */
static struct task_struct tasks[NR_PIDS];

char *lockcon_lock_name(unsigned long lock, u32 id)
{
	if (id)
		return kasprintf(GFP_KERNEL, "role");
	if (lock >= HEAP)
		return NULL;
	return kasprintf(GFP_KERNEL, lock < ARRAY ? "static_%lu" : "array+%#lx", lock % ARRAY);
}

bool lockcon_symbol_find(unsigned long address, struct lockcon_ksym *sym)
{
	strscpy(sym->name, address < SECOND ? "first" : "second", sizeof(sym->name));
	sym->offset = address % FUNCTION_SIZE;
	return true;
}

struct task_struct *shim_find_task(pid_t pid)
{
	return tasks[pid].start_time ? &tasks[pid] : NULL;
}

static void start(void)
{
	if (ledger.limit)
		lockcon_ledger_clear(&ledger);
	lockcon_ledger_init(&ledger, LIMIT);
}

static struct lockcon_row one_wait(struct lockcon_key key, u64 time)
{
	struct lockcon_row row = { .key = key, .counts = LOCKCON_NO_COUNTS };

	lockcon_counts_add_wait(&row.counts, time, 0, false, ++shim_clock);
	return row;
}

static void wait_for(struct lockcon_key key, u64 time)
{
	struct lockcon_row row = one_wait(key, time);

	lockcon_ledger_add_lock(&ledger, &row);
}

static void wait_in(pid_t pid, u64 time)
{
	struct lockcon_key key = { .pid = pid, .task_start = tasks[pid].start_time };
	struct lockcon_row row = one_wait(key, time);

	lockcon_ledger_add_task(&ledger, &row);
}

#define KEY(...) ((struct lockcon_key){ __VA_ARGS__ })

/* The account of a lock, or of a pid, that was used last; NULL if there is none. */
static struct lockcon_account *account_of(u64 lock_or_pid)
{
	struct lockcon_account *account, *found = NULL;

	list_for_each_entry(account, &ledger.accounts, node)
		if (account->key.lock + account->key.pid == lock_or_pid)
			found = account;
	return found;
}

static u64 time_in_accounts(void)
{
	u64 time = ledger.retired.wait_total + ledger.overflow.wait_total;
	struct lockcon_account *account;

	list_for_each_entry(account, &ledger.accounts, node)
		time += account->counts.wait_total;
	return time;
}

/* In the sums called @name, or with NULL, in all of them. */
static u64 time_by_name(const char *name)
{
	struct lockcon_name_sum *sum;
	unsigned int i;
	u64 time = 0;

	hash_for_each(ledger.names, i, sum, hash)
		if (!name || !strcmp(sum->name, name))
			time += sum->counts.wait_total;
	return time;
}

/* The model knows when each lock was last used. The LIMIT latest have accounts. */
static void least_recently_used(void)
{
	u64 used[NR_LOCKS] = {}, time[NR_LOCKS] = {}, id[NR_LOCKS] = {}, total = 0, last_id = 0;

	start();
	for (int step = 1; step <= STEPS; step++) {
		unsigned int lock = below(below(NR_LOCKS) + 1), ns = 1 + below(1000);

		wait_for(KEY(.lock = HEAP + lock, .caller = FIRST + 1), ns);
		used[lock] = step;
		time[lock] += ns;
		total += ns;
		if (!id[lock]) {
			id[lock] = account_of(HEAP + lock)->id;
			EXPECT(id[lock] > last_id, true);
			last_id = id[lock];
		}

		for (lock = 0; lock < NR_LOCKS; lock++) {
			struct lockcon_account *account = account_of(HEAP + lock);
			unsigned int later = 0;

			for (int other = 0; other < NR_LOCKS; other++)
				later += used[other] > used[lock];
			if (later >= LIMIT) {
				time[lock] = 0;
				id[lock] = 0;
			}
			EXPECT(account ? account->counts.wait_total : 0, time[lock]);
			EXPECT(account ? account->id : 0, id[lock]);
		}
		EXPECT(time_in_accounts(), total);
		EXPECT(time_by_name("lock@first"), total);
	}
}

/* LeakSanitizer checks the paths that fail. */
static void short_of_memory(void)
{
	u64 total = 0, roles = 0;

	start();
	for (int step = 0; step < STEPS; step++) {
		struct lockcon_key key = {
			.lock = 1 + ARRAY * below(3) + below(NR_LOCKS),
			.caller = below(2) * (FIRST + 1 + below(2 * FUNCTION_SIZE)),
			.place = !below(4),
			.type = below(2),
		};
		struct lockcon_row row = one_wait(key, 1 + below(1000));

		row.flags = below(20) ? 0 : LOCKCON_ROW_OVERFLOW;
		shim_failing_allocation = below(8);
		lockcon_ledger_add_lock(&ledger, &row);
		shim_failing_allocation = 0;
		total += row.counts.wait_total;

		EXPECT(time_in_accounts(), total);
		EXPECT(time_by_name(NULL) + ledger.unsummed.wait_total, total);
		EXPECT(time_by_name("role") >= roles, true);
		roles = time_by_name("role");
		EXPECT(ledger.nr_accounts <= LIMIT && ledger.nr_names <= LIMIT, true);
	}
	EXPECT(ledger.overflow.contended > STEPS / 10, true);

	lockcon_ledger_clear(&ledger);
	EXPECT(time_in_accounts() + time_by_name(NULL) + ledger.unsummed.wait_total, 0);
	EXPECT(ledger.nr_accounts + ledger.nr_names, 0);
}

static void better_names(void)
{
	start();
	wait_for(KEY(.lock = HEAP), 1);
	/* A call that is the last instruction of "first" returns to the start of "second". */
	wait_for(KEY(.lock = HEAP, .caller = SECOND), 20);
	wait_for(KEY(.lock = HEAP, .caller = SECOND + 1), 300);
	wait_for(KEY(.lock = HEAP, .place = 1), 4000);
	wait_for(KEY(.lock = HEAP), 50000);

	EXPECT(strcmp(account_of(HEAP)->caller, "first+0x100"), 0);
	EXPECT(strcmp(account_of(HEAP)->name, "role"), 0);
	EXPECT(account_of(HEAP)->counts.wait_total, 54321);
	EXPECT(time_by_name("-"), 1);
	EXPECT(time_by_name("lock@first"), 320);
	EXPECT(time_by_name("role"), 54000);
}

static void array_of_locks(void)
{
	unsigned int i;

	start();
	for (i = 1; i <= NR_LOCKS; i++)
		wait_for(KEY(.lock = ARRAY + i), 1);
	/* Its account has been retired, and its sum has not. */
	wait_for(KEY(.lock = ARRAY + 1), 10);
	EXPECT(time_by_name("array+0x1"), 11);
	EXPECT(time_by_name("array+*"), NR_LOCKS - LIMIT / 2);

	for (i = 1; i <= LIMIT / 2; i++)
		wait_for(KEY(.lock = i), 100);
	EXPECT(time_by_name("static_1"), 100);
	EXPECT(ledger.unsummed.wait_total, 100);
}

/* The lockset takes some locks for contended that never were. */
static void acquisitions_alone(void)
{
	static unsigned long lockset[LOCKCON_LOCKSET_BITS / BITS_PER_LONG];
	struct lockcon_row row = { .key.lock = 1, .counts = LOCKCON_NO_COUNTS };

	start();
	row.counts.acquires = 5;
	lockcon_ledger_add_lock(&ledger, &row);
	wait_for(KEY(.lock = 2), 7);
	row.key.lock = 2;
	lockcon_ledger_add_lock(&ledger, &row);
	lockcon_ledger_list_locks(&ledger, lockset);
	EXPECT(lockcon_lockset_has(lockset, 1, 0), false);
	EXPECT(lockcon_lockset_has(lockset, 2, 0), true);
	EXPECT(ledger.nr_names, 1);
	EXPECT(ledger.closed, false);

	for (int i = 0; i < LIMIT; i++)
		wait_for(KEY(.lock = HEAP + i), 1);
	EXPECT(ledger.retired.acquires, 5);
	EXPECT(ledger.retired.wait_total, 7);
	EXPECT(ledger.closed, true);
}

static void dead_tasks(void)
{
	pid_t pid;

	start();
	/* The idle task has the pid 0, by which no task can be found. */
	wait_in(0, 1);
	for (pid = 1; pid < LIMIT; pid++) {
		tasks[pid].start_time = 100;
		wait_in(pid, BIT(pid));
	}
	lockcon_ledger_tidy_tasks(&ledger);
	EXPECT(ledger.nr_accounts, LIMIT);

	/* The oldest two live on. The third's pid is used again. */
	for (pid = 2; pid < LIMIT; pid++)
		tasks[pid].start_time = pid == 2 ? 200 : 0;
	wait_in(0, 1);
	wait_in(1, 2);
	wait_in(2, 1000);
	lockcon_ledger_tidy_tasks(&ledger);
	EXPECT(ledger.nr_accounts, LIMIT / 2);
	EXPECT(account_of(0)->counts.wait_total, 2);
	EXPECT(account_of(1)->counts.wait_total, 4);
	EXPECT(account_of(2)->counts.wait_total, 1000);
	EXPECT(account_of(7)->counts.wait_total, BIT(7));
	EXPECT(ledger.retired.wait_total, BIT(7) - BIT(2));
}

static void living_tasks_stay(void)
{
	start();
	wait_in(0, 1);
	for (pid_t pid = 1; pid < NR_PIDS; pid++) {
		tasks[pid].start_time = 100;
		wait_in(pid, 1);
		/* Every task but the first exits, and its pid goes to one that never waits. */
		tasks[pid].start_time += pid > 1;
		lockcon_ledger_tidy_tasks(&ledger);
	}
	EXPECT(account_of(0) && account_of(1), true);
	EXPECT(time_in_accounts(), NR_PIDS);
}

static void task_names_and_interrupts(void)
{
	struct lockcon_row early = one_wait(KEY(.pid = 1, .comm = "sh"), 1);
	struct lockcon_row late = one_wait(KEY(.pid = 1, .comm = "make", .type = 3), 20);
	struct lockcon_row irq = one_wait(KEY(.context = LOCKCON_CONTEXT_HARDIRQ), 300);

	start();
	lockcon_ledger_add_task(&ledger, &early);
	lockcon_ledger_add_task(&ledger, &late);
	/* Rows come from the CPUs in any order. */
	lockcon_ledger_add_task(&ledger, &early);
	lockcon_ledger_add_task(&ledger, &irq);

	EXPECT(ledger.nr_accounts, 1);
	EXPECT(strcmp(account_of(1)->key.comm, "make"), 0);
	EXPECT(account_of(1)->counts.wait_total, 22);
	EXPECT(ledger.contexts[LOCKCON_CONTEXT_HARDIRQ].wait_total, 300);
	EXPECT(ledger.types[0].wait_total, 302);
	EXPECT(ledger.types[3].wait_total, 20);
}

const struct test ledger_tests[] = {
	{ "ledger: the longest idle account is retired, and no wait is lost",
	  least_recently_used, 3 },
	{ "ledger: the sums add up and never fall, even without memory", short_of_memory, 10 },
	{ "ledger: a wait stays under the name that its lock had", better_names, 1 },
	{ "ledger: an array of locks leaves room for other names", array_of_locks, 1 },
	{ "ledger: a lock that nobody waited for is in no sum", acquisitions_alone, 1 },
	{ "ledger: dead tasks are kept to half of the accounts", dead_tasks, 1 },
	{ "ledger: tasks that exit do not push out those that live", living_tasks_stay, 1 },
	{ "ledger: a task has its latest name, and no interrupt's waits",
	  task_names_and_interrupts, 1 },
	{}
};
