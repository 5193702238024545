// SPDX-License-Identifier: GPL-2.0
/*
 * Wrote a.data and b.data in this folder. It builds only against the reader of release 1;
 * see tests/release_1.c. The rows are made up, with figures from a seeded random().
 */
#include <string.h>

#include "files/capture.h"
#include "util/array.h"
#include "util/clock.h"

#define BEGAN	(1700000000 * NS_PER_SECOND)
#define CODE	0xffffffff81000000
#define DATA	0xffff888000100000

static const char *const functions[] = {
	"do_unlinkat", "ext4_file_write_iter", "vfs_write", "do_user_addr_fault",
	"futex_wake.cold", "do_syscall_64", "",
};

static const char *const comms[] = {
	"postgres", "a,b;c:d|e", "=SUM(A1)", " \"q\" \\", "\033[2J\t\n", "caf\xc3\xa9\xff",
	"sixteen_bytes_xx", "",
};

static const char *const cgroups[] = { "/", "/web.slice", "/web.slice/a b,c", "" };

static const struct {
	unsigned int slot;
	unsigned int type;
	const char *name;
} locks[] = {
	{ 0, LOCKCON_TYPE_MUTEX, "cgroup_mutex" },
	{ 1, LOCKCON_TYPE_RWSEM_W, "inode.i_rwsem" },
	{ 1, LOCKCON_TYPE_RWSEM_R, "inode.i_rwsem" },
	{ 2, LOCKCON_TYPE_RWSEM_W, "inode.i_rwsem" },
	{ 3, LOCKCON_TYPE_SPINLOCK, "kmalloc-192+0x8" },
	{ 4, LOCKCON_TYPE_RWLOCK_R, "tasklist_lock" },
	{ 5, LOCKCON_TYPE_PCPU_SEM_W, "" },
	{ 6, LOCKCON_TYPE_RCU, "synchronize_rcu" },
};

static __u64 address_of(size_t function)
{
	return CODE + 0x1000 * (function % ARRAY_SIZE(functions));
}

static void fill_catalog(struct catalog *catalog)
{
	for (size_t i = 0; i < ARRAY_SIZE(cgroups); i++)
		catalog_add_cgroup(catalog, 1 + i, cgroups[i]);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		struct lockcon_stack stack = { 1 + i, i ? 1 + i % 3 : 10 };

		catalog_add_frame(catalog, address_of(i), functions[i], 1 + 0x1d * i);
		for (size_t frame = 0; frame < stack.nr; frame++)
			stack.ips[frame] = address_of(i + frame);
		catalog_add_stack(catalog, &stack);
	}
}

static struct lockcon_key party(size_t lock, size_t task)
{
	size_t function = (lock + task % 2) % ARRAY_SIZE(functions);
	struct lockcon_key key = {
		.lock = DATA + 0x40 * locks[lock].slot, .type = locks[lock].type,
		.caller = address_of(function), .stack = 1 + function,
		/* The last task reuses the pid of the first. */
		.pid = 100 + task % (ARRAY_SIZE(comms) - 1), .task_start = 1 + task,
		.cgroup = 1 + task % ARRAY_SIZE(cgroups),
	};

	memcpy(key.comm, comms[task], strlen(comms[task]));
	return key;
}

static void add_wait(struct profile *profile, size_t i)
{
	size_t lock = i % ARRAY_SIZE(locks), task = random() % ARRAY_SIZE(comms);
	unsigned int bits = 10 + random() % 24;
	__u64 length = (1ULL << bits) + random() % (1ULL << (bits - 2));
	struct row row = { ROW_WAITS, 0, party(lock, task), .counts = counts_of_one(length, i) };
	bool grace = row.key.type == LOCKCON_TYPE_RCU;

	if (!catalog_lock(&profile->catalog, &row.key))
		catalog_add_lock(&profile->catalog, &row.key)->name = strdup(locks[lock].name);
	if (row.key.type == LOCKCON_TYPE_SPINLOCK && i > 8)
		row.key = (struct lockcon_key){
			row.key.lock, row.key.caller, .stack = row.key.stack,
			.context = 1 + i / 8 % 2,
		};
	row.key.length = 4 * bits;
	row.counts.wait_spin = grace ? 0 : length / (1 + i % 4);
	row.counts.failed = i == 8;
	profile_add(profile, &row);

	row.sort = ROW_BLAME;
	row.key.length = 0;
	row.holder.type = row.key.type;
	if (i >= 8 && i <= 10) {
		row.states[STATE_GAVE_UP + i - 8] = length;
	} else if (!grace) {
		row.flags = ROW_HAS_HOLDER;
		row.holder = party(lock, (task + 3) % ARRAY_SIZE(comms));
		row.states[random() % NR_HOLDER_STATES] = length / 3;
		row.states[random() % NR_HOLDER_STATES] += length - length / 3;
	}
	profile_add(profile, &row);

	row.sort = ROW_WORST;
	row.began = BEGAN + i * 100 * NS_PER_MS;
	profile_add(profile, &row);

	if (grace || !(profile->about.flags & LOCKCON_RECORD_HOLDS))
		return;
	row = (struct row){ ROW_HOLDS, 0, party(lock, task), .counts = NO_COUNTS };
	row.key.stack = 0;
	for (int nr = 1 + random() % 5; nr; nr--) {
		struct lockcon_counts hold = counts_of_one(1 + random() % 1000000, i);

		counts_add(&row.counts, &hold);
	}
	profile_add(profile, &row);
}

static void write_capture(const char *path, size_t nr_waits, __u64 interval, __u32 flags)
{
	const __u32 who = LOCKCON_KEY_TASK | LOCKCON_KEY_CALLER | LOCKCON_KEY_STACK |
			  LOCKCON_KEY_CGROUP;
	struct profile profile = {
		.about = {
			BEGAN, interval, .keys = who | LOCKCON_KEY_LOCK | LOCKCON_KEY_LENGTH,
			.holder_keys = who, .flags = LOCKCON_RECORD_HOLDERS | flags,
			.max_stack = LOCKCON_MAX_STACK, .worst = 10, .nr_cpus = 4, .kernel = "6.12",
		},
		.status.duration = nr_waits * 100 * NS_PER_MS,
	};
	FILE *out = must(fopen(path, "w"));
	struct row row;

	fill_catalog(&profile.catalog);
	for (size_t i = 0; i < nr_waits; i++) {
		profile.stamp = interval ? BEGAN + i / 10 * interval : 0;
		add_wait(&profile, i);
	}
	row = (struct row){ ROW_WAITS, ROW_OVERFLOW, { .type = LOCKCON_TYPE_MUTEX } };
	row.counts = counts_of_one(4242, 0);
	profile_add(&profile, &row);
	row = (struct row){ ROW_WAITING, 0, party(0, 1) };
	row.counts = counts_of_one(NS_PER_SECOND, 0);
	profile_add(&profile, &row);
	capture_write(out, &profile);
	if (fclose(out))
		err(EXIT_FAILURE, "cannot write %s", path);
}

int main(void)
{
	write_capture("a.data", 28, NS_PER_SECOND, LOCKCON_RECORD_HOLDS);
	write_capture("b.data", 11, 0, 0);
	return 0;
}
