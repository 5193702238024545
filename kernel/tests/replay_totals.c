// SPDX-License-Identifier: GPL-2.0
/* Gives the totals more locks and tasks than fit, and checks where each wait went. */
#include "interfaces/stats/totals.h"
#include "lib/naming/lock_name.h"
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

static struct lockcon_totals totals;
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
	if (totals.limit)
		lockcon_totals_clear(&totals);
	lockcon_totals_init(&totals, LIMIT);
}

static struct lockcon_row2 one_wait(struct lockcon_key2 key, u64 time)
{
	struct lockcon_row2 row = { .key = key, .counts = LOCKCON_NO_COUNTS };

	lockcon_counts_add_wait(&row.counts, time, 0, false, ++shim_clock);
	return row;
}

static void wait_for(struct lockcon_key2 key, u64 time)
{
	struct lockcon_row2 row = one_wait(key, time);

	lockcon_totals_add_lock(&totals, &row);
}

static void wait_in(pid_t pid, u64 time)
{
	struct lockcon_key2 key = { .pid = pid, .task_start = tasks[pid].start_time };
	struct lockcon_row2 row = one_wait(key, time);

	lockcon_totals_add_task(&totals, &row);
}

#define KEY(...) ((struct lockcon_key2){ __VA_ARGS__ })

/* The total of a lock, or of a pid, that was used last; NULL if there is none. */
static struct lockcon_total *total_of(u64 lock_or_pid)
{
	struct lockcon_total *total, *found = NULL;

	list_for_each_entry(total, &totals.lru, node)
		if (total->key.lock + total->key.pid == lock_or_pid)
			found = total;
	return found;
}

static u64 time_in_totals(void)
{
	u64 time = totals.retired.wait_total + totals.overflow.wait_total;
	struct lockcon_total *total;

	list_for_each_entry(total, &totals.lru, node)
		time += total->counts.wait_total;
	return time;
}

/* In the sums called @name, or with NULL, in all of them. */
static u64 time_by_name(const char *name)
{
	struct lockcon_name_sum *sum;
	unsigned int i;
	u64 time = 0;

	hash_for_each(totals.names, i, sum, hash)
		if (!name || !strcmp(sum->name, name))
			time += sum->counts.wait_total;
	return time;
}

/* The model knows when each lock was last used. The LIMIT latest have totals. */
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
			id[lock] = total_of(HEAP + lock)->id;
			EXPECT(id[lock] > last_id, true);
			last_id = id[lock];
		}

		for (lock = 0; lock < NR_LOCKS; lock++) {
			struct lockcon_total *total = total_of(HEAP + lock);
			unsigned int later = 0;

			for (int other = 0; other < NR_LOCKS; other++)
				later += used[other] > used[lock];
			if (later >= LIMIT) {
				time[lock] = 0;
				id[lock] = 0;
			}
			EXPECT(total ? total->counts.wait_total : 0, time[lock]);
			EXPECT(total ? total->id : 0, id[lock]);
		}
		EXPECT(time_in_totals(), total);
		EXPECT(time_by_name("lock@first"), total);
	}
}

/* LeakSanitizer checks the paths that fail. */
static void short_of_memory(void)
{
	u64 total = 0, roles = 0;

	start();
	for (int step = 0; step < STEPS; step++) {
		struct lockcon_key2 key = {
			.lock = 1 + ARRAY * below(3) + below(NR_LOCKS),
			.caller = below(2) * (FIRST + 1 + below(2 * FUNCTION_SIZE)),
			.place = !below(4),
			.type = below(2),
		};
		struct lockcon_row2 row = one_wait(key, 1 + below(1000));

		row.flags = below(20) ? 0 : LOCKCON_ROW_OVERFLOW;
		shim_failing_allocation = below(8);
		lockcon_totals_add_lock(&totals, &row);
		shim_failing_allocation = 0;
		total += row.counts.wait_total;

		EXPECT(time_in_totals(), total);
		EXPECT(time_by_name(NULL) + totals.unsummed.wait_total, total);
		EXPECT(time_by_name("role") >= roles, true);
		roles = time_by_name("role");
		EXPECT(totals.nr <= LIMIT && totals.nr_names <= LIMIT, true);
	}
	EXPECT(totals.overflow.contended > STEPS / 10, true);

	lockcon_totals_clear(&totals);
	EXPECT(time_in_totals() + time_by_name(NULL) + totals.unsummed.wait_total, 0);
	EXPECT(totals.nr + totals.nr_names, 0);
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

	EXPECT(strcmp(total_of(HEAP)->caller, "first+0x100"), 0);
	EXPECT(strcmp(total_of(HEAP)->name, "role"), 0);
	EXPECT(total_of(HEAP)->counts.wait_total, 54321);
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
	/* Its total has been retired, and its sum has not. */
	wait_for(KEY(.lock = ARRAY + 1), 10);
	EXPECT(time_by_name("array+0x1"), 11);
	EXPECT(time_by_name("array+*"), NR_LOCKS - LIMIT / 2);

	for (i = 1; i <= LIMIT / 2; i++)
		wait_for(KEY(.lock = i), 100);
	EXPECT(time_by_name("static_1"), 100);
	EXPECT(totals.unsummed.wait_total, 100);
}

/* The Bloom filter takes some locks for contended that never were. */
static void acquisitions_alone(void)
{
	static unsigned long contended[LOCKCON_CONTENDED_BITS / BITS_PER_LONG];
	struct lockcon_row2 row = { .key.lock = 1, .counts = LOCKCON_NO_COUNTS };

	start();
	row.counts.acquires = 5;
	lockcon_totals_add_lock(&totals, &row);
	wait_for(KEY(.lock = 2), 7);
	row.key.lock = 2;
	lockcon_totals_add_lock(&totals, &row);
	lockcon_totals_list_locks(&totals, contended);
	EXPECT(lockcon_contended_has(contended, 1, 0), false);
	EXPECT(lockcon_contended_has(contended, 2, 0), true);
	EXPECT(totals.nr_names, 1);
	EXPECT(totals.removed, false);

	for (int i = 0; i < LIMIT; i++)
		wait_for(KEY(.lock = HEAP + i), 1);
	EXPECT(totals.retired.acquires, 5);
	EXPECT(totals.retired.wait_total, 7);
	EXPECT(totals.removed, true);
}

static void acquisitions_first(void)
{
	struct lockcon_row2 row = { .key.lock = 1, .counts = LOCKCON_NO_COUNTS };

	start();
	row.counts.acquires = 5;
	lockcon_totals_add_lock(&totals, &row);
	wait_for(KEY(.lock = 1), 7);
	lockcon_totals_add_lock(&totals, &row);
	EXPECT(total_of(1)->sum->counts.acquires, 10);
	EXPECT(time_by_name("static_1"), 7);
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
	lockcon_totals_tidy_tasks(&totals);
	EXPECT(totals.nr, LIMIT);

	/* The oldest two live on. The third's pid is used again. */
	for (pid = 2; pid < LIMIT; pid++)
		tasks[pid].start_time = pid == 2 ? 200 : 0;
	wait_in(0, 1);
	wait_in(1, 2);
	wait_in(2, 1000);
	lockcon_totals_tidy_tasks(&totals);
	EXPECT(totals.nr, LIMIT / 2);
	EXPECT(total_of(0)->counts.wait_total, 2);
	EXPECT(total_of(1)->counts.wait_total, 4);
	EXPECT(total_of(2)->counts.wait_total, 1000);
	EXPECT(total_of(7)->counts.wait_total, BIT(7));
	EXPECT(totals.retired.wait_total, BIT(7) - BIT(2));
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
		lockcon_totals_tidy_tasks(&totals);
	}
	EXPECT(total_of(0) && total_of(1), true);
	EXPECT(time_in_totals(), NR_PIDS);
}

static void task_names_and_interrupts(void)
{
	struct lockcon_row2 early = one_wait(KEY(.pid = 1, .comm = "sh"), 1);
	struct lockcon_row2 late = one_wait(KEY(.pid = 1, .comm = "make", .type = 3), 20);
	struct lockcon_row2 irq = one_wait(KEY(.context = LOCKCON_CONTEXT_HARDIRQ), 300);

	start();
	lockcon_totals_add_task(&totals, &early);
	lockcon_totals_add_task(&totals, &late);
	/* Rows come from the CPUs in any order. */
	lockcon_totals_add_task(&totals, &early);
	lockcon_totals_add_task(&totals, &irq);

	EXPECT(totals.nr, 1);
	EXPECT(strcmp(total_of(1)->key.comm, "make"), 0);
	EXPECT(total_of(1)->counts.wait_total, 22);
	EXPECT(totals.contexts[LOCKCON_CONTEXT_HARDIRQ].wait_total, 300);
	EXPECT(totals.types[0].wait_total, 302);
	EXPECT(totals.types[3].wait_total, 20);
}

const struct test totals_tests[] = {
	{ "totals: the longest idle total is retired, and no wait is lost",
	  least_recently_used, 3 },
	{ "totals: the sums add up and never fall, even without memory", short_of_memory, 10 },
	{ "totals: a wait stays under the name that its lock had", better_names, 1 },
	{ "totals: an array of locks leaves room for other names", array_of_locks, 1 },
	{ "totals: a lock that nobody waited for is in no sum", acquisitions_alone, 1 },
	{ "totals: a sum has the acquisitions that were collected before the first wait",
	  acquisitions_first, 1 },
	{ "totals: dead tasks are kept to half of the totals", dead_tasks, 1 },
	{ "totals: tasks that exit do not push out those that live", living_tasks_stay, 1 },
	{ "totals: a task has its latest name, and no interrupt's waits",
	  task_names_and_interrupts, 1 },
	{}
};
