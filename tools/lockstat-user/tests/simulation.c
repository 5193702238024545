// SPDX-License-Identifier: GPL-2.0
/*
 * Simulates tasks that take nested locks, do I/O and compete for CPUs, samples them by the module's
 * rules, and compares the analysis with what the simulation knows at every tick.
 */
#include <string.h>
#include <sys/param.h>

#include "analysis/analysis.h"
#include "analysis/chain.h"
#include "model/blocked.h"
#include "scene.h"
#include "test.h"

#define TICK		10000ULL
#define NR_TICKS	500000
#define TICKS_PER_PERIOD 100
#define MAX_TASKS	12
#define NR_LOCKS	3
#define DISK		8
#define ORIGIN		NS_PER_SECOND

enum doing { RUNNING, QUEUED, ON_LOCK, IN_IO, NAPPING };

/* @held is a bit for each lock. @awaited is 1 + the lock of a wait that has not ended, or 0. */
static struct task {
	enum doing doing;
	unsigned int left, held, awaited, cpu;
	__u64 since, wait_began;
} tasks[MAX_TASKS];

static struct task *owners[NR_LOCKS], *cpus[4];
static unsigned int nr_tasks, nr_cpus, mean_ticks;
static __u64 now, latest, true_roots[NR_LINK_KINDS], true_lines[NR_BUDGET_LINES];

/* At each instant, the root of each task's wait for a lock. */
static struct truth {
	__u64 time;
	__u8 roots[MAX_TASKS];
} truths[NR_TICKS / TICKS_PER_PERIOD];

static unsigned int below(unsigned int limit)
{
	return random() % limit;
}

static struct lockcon_sample *emit(enum lockcon_sample_kind kind, const struct task *task,
				   __u64 from, __u64 to, __u32 flags)
{
	samples_add(&profile.samples, &(struct lockcon_sample){
					      kind, task ? task->cpu : 0, flags, from, to,
		.key = task_key(task ? 'A' + task - tasks : 0),
	});
	return utarray_back(profile.samples.all);
}

static void set_lock(struct lockcon_sample *sample, unsigned int lock)
{
	sample->key.lock = 1 + lock;
	sample->key.type = LOCKCON_TYPE_MUTEX;
}

static void set(struct task *task, enum doing doing)
{
	if (task->doing == RUNNING)
		cpus[task->cpu] = NULL;
	task->doing = doing;
	task->since = now;
	task->left = 1 + below(2 * mean_ticks);
}

static __u32 flags_of(__u64 from)
{
	return LOCKCON_SAMPLE_WANTED | LOCKCON_SAMPLE_WATCHED |
	       (now - from >= 50 * MS ? LOCKCON_SAMPLE_LONG : 0);
}

static void end_lock_wait(struct task *task)
{
	struct row row = { ROW_WAITS, .counts = counts_of_one(now - task->wait_began, now) };

	row.key = KEY(task->awaited, .type = LOCKCON_TYPE_MUTEX);
	profile_add(&profile, &row);
	if (task->wait_began <= latest)
		set_lock(emit(LOCKCON_SAMPLE_WAIT, task, task->wait_began, now,
			      flags_of(task->wait_began)),
			 task->awaited - 1);
	task->awaited = 0;
}

/* The lock is handed to its oldest waiter. */
static void release(struct task *task, unsigned int lock)
{
	struct task *next = NULL;

	task->held &= ~(1 << lock);
	for (struct task *each = tasks; each < tasks + nr_tasks; each++) {
		if (each->awaited == lock + 1 && (!next || each->wait_began < next->wait_began))
			next = each;
	}
	owners[lock] = next;
	if (!next)
		return;
	if (next->since <= latest)
		set_lock(emit(LOCKCON_SAMPLE_WAKE, task, next->wait_began, now, 0), lock);
	next->held |= 1 << lock;
	set(next, QUEUED);
}

/* Locks are taken in their order, so that there is no deadlock. */
static void act(struct task *task)
{
	unsigned int lock = below(NR_LOCKS), choice = below(10);

	task->left = 1 + below(2 * mean_ticks);
	if (choice < 4 && task->held) {
		release(task, 31 - __builtin_clz(task->held));
	} else if (choice < 7 && !(task->held >> lock) && !owners[lock]) {
		owners[lock] = task;
		task->held |= 1 << lock;
	} else if (choice < 7 && !(task->held >> lock)) {
		task->awaited = lock + 1;
		task->wait_began = now;
		set(task, ON_LOCK);
	} else if (choice >= 7) {
		set(task, choice == 7 ? IN_IO : choice == 8 ? NAPPING : QUEUED);
	}
}

static void end_io(struct task *task)
{
	struct lockcon_sample *wake;

	if (task->since > latest)
		return;
	emit(LOCKCON_SAMPLE_WAIT, task, task->since, now, flags_of(task->since))->key.type =
		BLOCKED_IO;
	wake = emit(LOCKCON_SAMPLE_WAKE, NULL, task->since, now, LOCKCON_SAMPLE_BLOCKED);
	wake->key.lock = 'A' + task - tasks;
	wake->value = DISK;
}

static void schedule(unsigned int cpu)
{
	struct task *next = NULL;

	for (struct task *each = tasks; each < tasks + nr_tasks; each++) {
		if (each->doing == QUEUED && (!next || each->since < next->since))
			next = each;
	}
	if (!next)
		return;
	next->cpu = cpu;
	if (next->since <= latest)
		emit(LOCKCON_SAMPLE_QUEUED, next, next->since, latest, LOCKCON_SAMPLE_WATCHED);
	if (next->awaited)
		end_lock_wait(next);
	set(next, RUNNING);
	cpus[cpu] = next;
}

static enum link_kind root_of(const struct task *task)
{
	static const enum link_kind roots[] = {
		[RUNNING] = LINK_RUNNING, [QUEUED] = LINK_PREEMPTED, [IN_IO] = LINK_IO,
		[NAPPING] = LINK_ASLEEP,
	};

	while (task->doing == ON_LOCK)
		task = owners[task->awaited - 1];
	return roots[task->doing];
}

static void take_instant(struct truth *truth)
{
	latest = now + TICK / 2;
	*truth = (struct truth){ latest };
	emit(LOCKCON_SAMPLE_INSTANT, NULL, latest, latest, 0)->value = TICKS_PER_PERIOD * TICK;
	for (struct task *task = tasks; task < tasks + nr_tasks; task++) {
		if (task->doing == RUNNING)
			emit(LOCKCON_SAMPLE_RUNNING, task, latest, latest, LOCKCON_SAMPLE_WATCHED);
		if (task->doing == ON_LOCK)
			set_lock(emit(LOCKCON_SAMPLE_OWNER, owners[task->awaited - 1], latest,
				      latest, 0),
				 task->awaited - 1);
		if (task->awaited)
			truth->roots[task - tasks] = root_of(task);
	}
}

static void tick(bool counts)
{
	static const enum budget_line lines[] = {
		BUDGET_RUNNING, BUDGET_CPU_WAIT, BUDGET_LOCKS, BUDGET_BLOCKED, BUDGET_ASLEEP,
	};

	now += TICK;
	for (struct task *task = tasks; task < tasks + nr_tasks; task++) {
		if (task->doing == QUEUED || task->doing == ON_LOCK || --task->left)
			continue;
		if (task->doing == IN_IO)
			end_io(task);
		if (task->doing == RUNNING)
			act(task);
		else
			set(task, QUEUED);
	}
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		if (!cpus[cpu])
			schedule(cpu);
	}
	for (struct task *task = tasks; counts && task < tasks + nr_tasks; task++) {
		true_lines[lines[task->doing]] += TICK;
		if (task->awaited)
			true_roots[root_of(task)] += TICK;
	}
}

static bool spans_instant(void)
{
	for (struct task *task = tasks; task < tasks + nr_tasks; task++) {
		if ((task->doing != RUNNING && task->since <= latest) ||
		    (task->awaited && task->wait_began <= latest))
			return true;
	}
	return false;
}

/* Five seconds, in which steps take @ticks on average, and at most @max_samples are kept. */
static void simulate(unsigned int seed, unsigned int ticks, unsigned int max_samples)
{
	unsigned int choice = 0;

	srandom(seed);
	profile_free(&profile);
	profile = (struct profile){ .samples.max = max_samples, .about.origin = ORIGIN };
	memset(owners, 0, sizeof(owners));
	memset(cpus, 0, sizeof(cpus));
	memset(true_roots, 0, sizeof(true_roots));
	memset(true_lines, 0, sizeof(true_lines));
	nr_tasks = 4 + below(MAX_TASKS - 3);
	nr_cpus = 1 + below(4);
	mean_ticks = ticks;
	now = ORIGIN;
	latest = 0;
	for (unsigned int i = 0; i < nr_tasks; i++)
		tasks[i] = (struct task){ NAPPING, 1 };

	for (unsigned int i = 0; i < NR_TICKS; i++) {
		tick(true);
		if (i % TICKS_PER_PERIOD == 0)
			choice = below(TICKS_PER_PERIOD);
		if (i % TICKS_PER_PERIOD == choice)
			take_instant(&truths[i / TICKS_PER_PERIOD]);
	}
	while (spans_instant())
		tick(false);
}

TEST(every_sampled_chain_ends_at_the_true_root)
{
	for (unsigned int seed = 1; seed <= 6; seed++) {
		size_t nr_checked = 0;
		struct chains chains;

		simulate(seed, seed % 2 ? 5 : 300, 0);
		chains_init(&chains, &profile, CHAINS_BY_NAME);
		for (size_t i = 0; i < sizeof(truths) / sizeof(*truths) * nr_tasks; i++) {
			const struct truth *truth = &truths[i / nr_tasks];
			const struct lockcon_key2 key = task_key('A' + i % nr_tasks);
			const struct lockcon_sample *wait;
			const struct link *link;

			if (!truth->roots[i % nr_tasks])
				continue;
			wait = index_innermost(&chains.index, slot_of_task(SHELF_WAITS, &key),
					       truth->time);
			CHECK(wait);
			link = links_at(&profile.catalog.links,
					chain_at(&chains, wait, truth->time, 0, NULL));
			while (!is_root(link->kind))
				link = links_at(&profile.catalog.links, link->next);
			CHECK(link->kind == truth->roots[i % nr_tasks]);
			nr_checked++;
		}
		CHECK(nr_checked > 1000);
		chains_free(&chains);
	}
}

static void expect_shares(const __u64 *got, const __u64 *wanted, size_t nr, double points)
{
	for (size_t i = 0; i < nr; i++) {
		double error = 100.0 * got[i] / sum_of(got, nr) -
			       100.0 * wanted[i] / sum_of(wanted, nr);

		if (MAX(error, -error) > points)
			printf("# share %zu is wrong by %.1f points\n", i, error);
		CHECK(MAX(error, -error) <= points);
	}
}

static void expect_truth(double points)
{
	__u64 roots[NR_LINK_KINDS] = {};

	profile.about.flags = LOCKCON_RECORD_STALLS;
	profile.about.keys = LOCKCON_KEY_LOCK;
	profile.budget = (struct budget){ nr_tasks,
					  .lines[BUDGET_ASLEEP] = nr_tasks * NR_TICKS * TICK };
	analyse(&profile, &(struct analysis){});
	analyse_budget(&profile);
	for_each_in_hash(entry, profile.entries) {
		const struct link *link = links_at(&profile.catalog.links, entry->row.chain);

		if (entry->row.sort != ROW_CHAIN || is_blocked(entry->row.key.type))
			continue;
		while (!is_root(link->kind))
			link = links_at(&profile.catalog.links, link->next);
		roots[link->kind] += entry->row.counts.wait_total;
	}
	expect_shares(roots, true_roots, NR_LINK_KINDS, points);
	expect_shares(profile.budget.lines, true_lines, NR_BUDGET_LINES, points);
	CHECK(sum_of(profile.budget.lines, NR_BUDGET_LINES) == nr_tasks * NR_TICKS * TICK);
}

/* Steps of 50 us, of the sampler's own period, and of 10 ms. */
TEST(the_shares_of_roots_and_of_the_budget_are_true)
{
	for (unsigned int seed = 1; seed <= 6; seed++) {
		simulate(seed, seed % 3 == 0 ? 5 : seed % 3 == 1 ? TICKS_PER_PERIOD : 1000, 0);
		expect_truth(3);
	}
}

TEST(thinning_keeps_the_shares_and_its_limit)
{
	for (unsigned int seed = 1; seed <= 4; seed++) {
		simulate(seed, seed % 2 ? 5 : 300, 12000);
		CHECK(samples_nr(&profile.samples) <= 12000);
		expect_truth(5);
		CHECK(profile.about.nr_instants < NR_TICKS / TICKS_PER_PERIOD / 2);
	}
}

TEST(thinning_loses_no_long_wait)
{
	profile.samples.max = 1000;
	blocks('A', "msleep user", 1001, 1102)->flags |= LOCKCON_SAMPLE_LONG;
	instants(1000, 1000000);
	profile.about.flags = LOCKCON_RECORD_STALLS;
	analyse(&profile, &(struct analysis){});
	CHECK_TEXT(printed("-qx, --blocked -F contended,wait_total"),
		   "1, 101000000, delay, user\n");
}
