// SPDX-License-Identifier: GPL-2.0
/*
 * Each lock function counts once, under its own kind and no other, and a
 * trylock not at all. The events are read just before and after the calls, so
 * only the few locks of one write() come on top.
 */
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <linux/lockcon.h>
#include <linux/perf_event.h>

#include "kselftest.h"
#include "traffic.h"

#define CALLS	20000
#define NOISE	(CALLS / 20)
#define TRYLOCK	LOCKCON_NR_KINDS

#define KIND(kind, rt_kind)	{ LOCKCON_KIND_##kind, LOCKCON_KIND_##rt_kind }
#define RAW			KIND(SPINLOCK, SPINLOCK)
#define SPIN			KIND(SPINLOCK, RT_MUTEX)
#define RWLOCK			KIND(RWLOCK, RWLOCK_RT)
#define MUTEX			KIND(MUTEX, RT_MUTEX)
#define RWSEM			KIND(RWSEM, RWLOCK_RT)
#define SEMAPHORE		KIND(SEMAPHORE, SEMAPHORE)
#define RT_MUTEX		KIND(RT_MUTEX, RT_MUTEX)
#define NONE			{ TRYLOCK, TRYLOCK }

static const struct variant {
	const char *name;
	int kind[2];		/* without PREEMPT_RT, and with it */
	const char *needs;	/* a symbol that only some kernels have */
} variants[] = {
#define V(function, kinds) { .name = #function, .kind = kinds }
	V(raw_spin_lock, RAW), V(raw_spin_lock_bh, RAW), V(raw_spin_lock_irq, RAW),
	V(raw_spin_lock_irqsave, RAW), V(raw_spin_trylock, NONE),
	{ "raw_spin_lock_irq_disable", RAW, "_raw_spin_lock_irq_disable" },
	V(spin_lock, SPIN), V(spin_lock_bh, SPIN), V(spin_lock_irq, SPIN),
	V(spin_lock_irqsave, SPIN), V(spin_trylock, NONE),
	V(read_lock, RWLOCK), V(read_lock_bh, RWLOCK), V(read_lock_irq, RWLOCK),
	V(read_lock_irqsave, RWLOCK), V(read_trylock, NONE),
	V(write_lock, RWLOCK), V(write_lock_bh, RWLOCK), V(write_lock_irq, RWLOCK),
	V(write_lock_irqsave, RWLOCK), V(write_lock_subclass, RWLOCK), V(write_trylock, NONE),
	V(mutex_lock, MUTEX), V(mutex_lock_io, MUTEX), V(mutex_lock_interruptible, MUTEX),
	V(mutex_lock_killable, MUTEX), V(mutex_trylock, NONE),
	V(ww_mutex_lock, MUTEX), V(ww_mutex_lock_interruptible, MUTEX),
	V(down_read, RWSEM), V(down_read_interruptible, RWSEM), V(down_read_killable, RWSEM),
	V(down_read_trylock, NONE),
	V(down_write, RWSEM), V(down_write_killable, RWSEM), V(down_write_trylock, NONE),
	V(down, SEMAPHORE), V(down_interruptible, SEMAPHORE), V(down_killable, SEMAPHORE),
	V(down_timeout, SEMAPHORE), V(down_trylock, NONE),
	V(percpu_down_write, KIND(PCPU_SEM, PCPU_SEM)),
	V(rt_mutex_lock, RT_MUTEX), V(rt_mutex_lock_interruptible, RT_MUTEX),
	V(rt_mutex_lock_killable, RT_MUTEX), V(rt_mutex_trylock, NONE),
};

/* Opens lock-acquires on this task, or returns -1 if the kernel has none of @kinds. */
static int open_event(unsigned int kinds)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = LOCKCON_EVENT_LOCK_ACQUIRES | (__u64)kinds << 8,
	};
	FILE *file = fopen("/sys/bus/event_source/devices/lockcon/type", "r");
	int fd;

	if (!file || fscanf(file, "%u", &attr.type) != 1)
		ksft_exit_fail_msg("no lockcon PMU: load lockcon.ko\n");
	fclose(file);
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (fd < 0 && errno != EOPNOTSUPP)
		ksft_exit_fail_perror("perf_event_open");
	return fd;
}

static void read_events(const int *events, __u64 *counts)
{
	for (int kind = 0; kind < LOCKCON_NR_KINDS; kind++) {
		counts[kind] = 0;
		if (events[kind] >= 0 && read(events[kind], &counts[kind], sizeof(*counts)) < 0)
			ksft_exit_fail_perror("reading an event");
	}
}

/* What else the kernel truly locks on the way, which is not ours to predict. */
static bool takes_other_locks(const struct variant *variant, bool rt, int kind)
{
	/* Under lockdep, an rt_mutex has no fast path. */
	bool slow = !access("/proc/lockdep", F_OK) && strstr(variant->name, "rt_mutex");

	return variant->kind[rt] == LOCKCON_KIND_PCPU_SEM ||
	       (kind == LOCKCON_KIND_SPINLOCK && (slow || (rt && strstr(variant->name, "write"))));
}

static bool counts_once(const struct variant *variant, const int *events, bool rt, bool inlined)
{
	__u64 before[LOCKCON_NR_KINDS], after[LOCKCON_NR_KINDS];
	int fd = open(TRAFFIC_FILE, O_WRONLY);
	bool ok = true;

	/* Without the patch, what is inlined must be refused, and not counted as 0. */
	if (variant->kind[rt] <= LOCKCON_KIND_RWLOCK && inlined) {
		close(fd);
		return events[variant->kind[rt]] < 0;
	}

	read_events(events, before);
	if (fd < 0 || dprintf(fd, "acquire %s count=%d", variant->name, CALLS) < 0)
		ksft_exit_fail_perror(TRAFFIC_FILE);
	read_events(events, after);
	close(fd);

	for (int kind = 0; kind < LOCKCON_NR_KINDS; kind++) {
		__u64 least = kind == variant->kind[rt] ? CALLS : 0;
		__u64 count = after[kind] - before[kind];

		if (!least && takes_other_locks(variant, rt, kind))
			continue;
		/* There, softirqs are kept off by a lock. */
		if (rt && kind == LOCKCON_KIND_RT_MUTEX && strstr(variant->name, "_bh"))
			least += CALLS;
		if (count < least || count > least + NOISE) {
			ksft_print_msg("kind %d counted %llu, not %llu\n", kind, count, least);
			ok = false;
		}
	}
	return ok;
}

static bool exists(const char *symbol)
{
	char command[128];

	snprintf(command, sizeof(command), "grep -qw %s /proc/kallsyms", symbol);
	return !system(command);
}

int main(void)
{
	bool rt = !access("/sys/kernel/realtime", F_OK), present[ARRAY_SIZE(variants)];
	bool inlined = access("/proc/self/lockstat", F_OK) && !exists("_raw_spin_lock");
	int events[LOCKCON_NR_KINDS];
	unsigned int i, plan = 0;

	ksft_print_header();
	for (i = 0; i < ARRAY_SIZE(variants); i++) {
		present[i] = !variants[i].needs || exists(variants[i].needs);
		plan += present[i];
	}
	ksft_set_plan(plan);

	for (i = 0; i < LOCKCON_NR_KINDS; i++)
		events[i] = open_event(1U << i);
	for (i = 0; i < ARRAY_SIZE(variants); i++)
		if (present[i])
			ksft_test_result(counts_once(&variants[i], events, rt, inlined), "%s\n",
					 variants[i].name);
	ksft_finished();
}
