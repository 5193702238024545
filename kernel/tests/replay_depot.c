// SPDX-License-Identifier: GPL-2.0
/* Saves numbered records in the depot, and checks that each id gives back its own. */
#include <pthread.h>

#include "lib/store/depot.h"
#include "lib/unwind/stack_id.h"
#include "lib/unwind/tail_call.h"
#include "lib/unwind/caller.h"
#include "test.h"

#define STACK		LOCKCON_DEPOT_STACK
#define PLACE		LOCKCON_DEPOT_PLACE
#define NR_RECORDS	20000
#define NR_IDS		LOCKCON_DEPOT_FIRST_ID
#define POOL_WORDS	(SZ_4M / sizeof(long))

/* A frame stands for a stack of @sp return addresses, which count up from @ip. */
unsigned int lockcon_callers(const struct lockcon_frame *from, unsigned long *ips,
			     unsigned int depth)
{
	/* The real one uses its slack too. */
	for (unsigned int i = 0; i < depth + LOCKCON_STACK_SLACK; i++)
		ips[i] = from->ip + i;
	return min(depth, from->sp);
}

/* An odd address follows a call to a function that ends in a jump to the unlock. */
unsigned long lockcon_tail_caller(unsigned long ip)
{
	return ip % 2 ? ip - 1 : 0;
}

/* Records of one length differ only in their last word, which is spaced unevenly. */
static void fill(unsigned long *words, unsigned int number, unsigned int length)
{
	for (unsigned int i = 0; i < length; i++)
		words[i] = i + 1 < length ? 7 : 7 + (u64)number * number;
}

static u32 save(enum lockcon_depot_kind kind, unsigned int number, unsigned int length)
{
	unsigned long words[LOCKCON_MAX_STACK];

	fill(words, number, length);
	return lockcon_depot_save(kind, words, length);
}

static bool has(enum lockcon_depot_kind kind, u32 id, unsigned int number, unsigned int length)
{
	unsigned long words[LOCKCON_MAX_STACK];
	const unsigned long *saved;
	unsigned int nr;

	fill(words, number, length);
	saved = lockcon_depot_fetch(kind, id, &nr);
	return saved && nr == length && !memcmp(saved, words, length * sizeof(*words));
}

static void random_records(void)
{
	u32 ids[2][8][500] = {}, distinct = 0, found = 0;
	unsigned int nr;

	EXPECT(lockcon_stack_ids_get(), 0);
	for (int i = 0; i < NR_RECORDS; i++) {
		unsigned int kind = below(2), length = 1 + below(8), number = below(500);
		u32 id = save(kind, number, length), *known = &ids[kind][length - 1][number];

		distinct += !*known;
		*known = *known ?: id;
		EXPECT(id, *known);
		EXPECT(id >= LOCKCON_DEPOT_FIRST_ID, true);
		EXPECT(has(kind, id, number, length), true);
		EXPECT(!lockcon_depot_fetch(!kind, id, &nr), true);
	}

	/* Userspace may pass any number for an id. */
	for (u32 id = 0; id < (seed + 2) * NR_IDS; id++)
		found += lockcon_depot_fetch(STACK, id, &nr) || lockcon_depot_fetch(PLACE, id, &nr);
	EXPECT(found, distinct);
	EXPECT(losses(LOCKCON_LOSS_DEPOT), 0);
	lockcon_stack_ids_put();
}

/* Saves twice as many records as @room, and returns how many fitted. */
static unsigned int overfill(unsigned int length, unsigned int room)
{
	u32 *ids = calloc(2 * room, sizeof(*ids));
	unsigned int i, saved = 0;

	EXPECT(lockcon_stack_ids_get(), 0);
	for (i = 0; i < 2 * room; i++) {
		ids[i] = save(STACK, i, length);
		saved += !!ids[i];
	}
	for (i = 0; i < 2 * room; i++) {
		if (!ids[i])
			continue;
		EXPECT(has(STACK, ids[i], i, length), true);
		EXPECT(save(STACK, i, length), ids[i]);
	}
	EXPECT(losses(LOCKCON_LOSS_DEPOT), 2 * room - saved);
	free(ids);
	return saved;
}

/* A record takes one word more than its length. */
static void pool_full(void)
{
	unsigned int room = POOL_WORDS / (LOCKCON_MAX_STACK + 1);

	EXPECT(overfill(LOCKCON_MAX_STACK, room), room);
}

static void index_full(void)
{
	unsigned int saved = overfill(1, NR_IDS);

	EXPECT(saved > NR_IDS * 9 / 10 && saved <= NR_IDS, true);
}

static void lifetime(void)
{
	u32 id;

	for (int nth = 1; nth <= 2; nth++) {
		shim_failing_allocation = nth;
		EXPECT(lockcon_stack_ids_get(), -ENOMEM);
	}
	EXPECT(lockcon_stack_ids_get(), 0);
	id = save(STACK, 1, 3);
	EXPECT(lockcon_stack_ids_get(), 0);
	lockcon_stack_ids_put();
	EXPECT(has(STACK, id, 1, 3), true);
	lockcon_stack_ids_put();

	/* A wait that began under the old depot still has its id. */
	EXPECT(lockcon_stack_ids_get(), 0);
	EXPECT(has(STACK, save(STACK, 1, 3), 1, 3), true);
	EXPECT(has(STACK, id, 1, 3), false);
	lockcon_stack_ids_put();
}

static void expect_stack(u32 id, unsigned long caller, unsigned long first, unsigned int length)
{
	const unsigned long *ips;
	unsigned int nr;

	ips = lockcon_depot_fetch(STACK, id, &nr);
	EXPECT(ips && nr == length, true);
	EXPECT(caller, length ? first : 0);
	while (nr--)
		EXPECT(ips[nr], first + nr);
}

static void stacks(void)
{
	EXPECT(lockcon_stack_ids_get(), 0);
	for (int i = 0; i < NR_RECORDS / 10; i++) {
		struct lockcon_frame from = { .ip = 0x1000 + below(4), .sp = below(70) };
		unsigned int depth = 1 + below(LOCKCON_MAX_STACK), tail = from.sp && from.ip % 2;
		unsigned long caller;
		u32 id;

		this_cpu = below(nr_cpu_ids);
		shim_context = below(LOCKCON_NR_CONTEXTS);
		id = lockcon_stack_id(&from, depth, &caller);
		expect_stack(id, caller, from.ip, min(from.sp, depth));
		id = lockcon_unlock_stack_id(&from, depth, &caller);
		expect_stack(id, caller, from.ip - tail, min(from.sp + tail, depth));
	}
}

static u32 ids_by_cpu[nr_cpu_ids][NR_RECORDS];
static pthread_barrier_t start_line;

static void *save_all(void *cpu)
{
	this_cpu = (uintptr_t)cpu;
	pthread_barrier_wait(&start_line);
	for (int i = 0; i < NR_RECORDS; i++)
		ids_by_cpu[this_cpu][i] = save(STACK, i, 4);
	return NULL;
}

static void real_threads(void)
{
	pthread_t threads[nr_cpu_ids];
	uintptr_t cpu;

	EXPECT(lockcon_stack_ids_get(), 0);
	pthread_barrier_init(&start_line, NULL, nr_cpu_ids);
	for (cpu = 0; cpu < nr_cpu_ids; cpu++)
		EXPECT(pthread_create(&threads[cpu], NULL, save_all, (void *)cpu), 0);
	for (cpu = 0; cpu < nr_cpu_ids; cpu++)
		pthread_join(threads[cpu], NULL);

	for (int i = 0; i < NR_RECORDS; i++) {
		EXPECT(has(STACK, ids_by_cpu[0][i], i, 4), true);
		for (cpu = 1; cpu < nr_cpu_ids; cpu++)
			EXPECT(ids_by_cpu[cpu][i], ids_by_cpu[0][i]);
	}
	lockcon_stack_ids_put();
}

const struct test depot_tests[] = {
	{ "depot: each record has one id, which serves only its kind", random_records, 3 },
	{ "depot: a full pool loses new records, and counts them", pool_full, 1 },
	{ "depot: so does a full index", index_full, 1 },
	{ "depot: it lasts while it has a user, and no id outlasts it", lifetime, 1 },
	{ "depot: a stack is cut to its depth, with an unlock's tail caller first", stacks, 1 },
	{ "depot: real threads agree on every id", real_threads, 10 },
	{}
};
