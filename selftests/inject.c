// SPDX-License-Identifier: GPL-2.0
/*
 * usage: inject OPERATION [ARGUMENT]
 *
 * Does one operation over and over, and makes each of its allocations fail in
 * turn. With STRIDE=N in the environment only every Nth does, but for the first
 * and last ENDS.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/lockcon.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kselftest.h"

#define NEVER		1000000

static const char *argument;
static char buffer[1 << 18];
static int fd = -1;

static void close_fd(void)
{
	close(fd);
}

static int load(void)
{
	fd = open(argument, O_RDONLY);
	return fd < 0 ? -1 : syscall(SYS_finit_module, fd, "acquires=1", 0);
}

static void unload(void)
{
	close(fd);
	if (syscall(SYS_delete_module, "lockcon", O_NONBLOCK) && errno != ENOENT)
		err(1, "unloading");
}

static int record(void)
{
	const __u64 pid = getpid(), zero = 0;
	const struct lockcon_array list = { (uintptr_t)&zero, 1 };
	const struct lockcon_start start = { sizeof(start), .config = {
		.keys = LOCKCON_KEY_LOCK | LOCKCON_KEY_STACK, .max_stack = 8, .rows = 64,
		.flags = atoi(argument), .target = LOCKCON_TARGET_PROCESSES,
		.pids = { (uintptr_t)&pid, 1 }, .cpus = list, .locks = list, .cgroups = list,
	} };

	fd = open(LOCKCON_DEVICE, O_RDONLY);
	return fd < 0 || ioctl(fd, LOCKCON_IOC_START2, &start) || ioctl(fd, LOCKCON_IOC_STOP);
}

static int waiters(void)
{
	const struct lockcon_fetch fetch = {
		sizeof(fetch), LOCKCON_FETCH_WAITERS, sizeof(struct lockcon_waiter2),
		sizeof(struct lockcon_key2), { (uintptr_t)buffer, 128 },
	};
	struct lockcon_cgroup root = { .id = 1 };

	fd = open(LOCKCON_DEVICE, O_RDONLY);
	return fd < 0 || ioctl(fd, LOCKCON_IOC_FETCH, &fetch) < 0 ||
	       ioctl(fd, LOCKCON_IOC_CGROUP, &root);
}

static int count(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = atoi(argument), .sample_period = 1000,
	};

	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	return fd < 0;
}

static int read_stats(void)
{
	fd = open("/proc/lockcon/stats", O_RDONLY);
	return fd < 0 || read(fd, buffer, sizeof(buffer)) < 0;
}

static int switch_on(void)
{
	fd = open("/sys/module/lockcon/parameters/enable", O_WRONLY);
	return fd < 0 || write(fd, "1", 1) < 0;
}

static void switch_off(void)
{
	if (fd >= 0 && pwrite(fd, "0", 1, 0) < 0)
		err(1, "disabling");
	close(fd);
}

static const struct operation {
	const char *name;
	int (*run)(void);
	void (*undo)(void);
} operations[] = {
	{ "load", load, unload }, { "record", record, close_fd }, { "waiters", waiters, close_fd },
	{ "count", count, close_fd }, { "stats", read_stats, close_fd },
	{ "enable", switch_on, switch_off },
};

/* Returns whether @operation failed. *@nth is left at 0 if it got as far as that allocation. */
static bool attempt(const struct operation *operation, int *nth)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR);
	char left[16] = "";
	bool failed;

	if (control < 0 || dprintf(control, "%d", *nth) < 0)
		err(1, "this needs CONFIG_FAULT_INJECTION");
	failed = operation->run();
	if (pread(control, left, sizeof(left) - 1, 0) < 0 || write(control, "0", 1) < 0)
		err(1, "fail-nth");
	close(control);
	operation->undo();
	*nth = atoi(left);
	return failed;
}

static int setting(const char *name)
{
	return atoi(getenv(name) ?: "0") ?: 1;
}

int main(int argc, char **argv)
{
	const struct operation *operation = operations;
	int left = NEVER, total, tried = 0, failures = 0;
	int stride = setting("STRIDE"), ends = setting("ENDS");

	while (argc < 2 || strcmp(operation->name, argv[1]))
		if (++operation == operations + ARRAY_SIZE(operations))
			errx(2, "usage: inject OPERATION [ARGUMENT]");
	argument = argv[2];
	memset(buffer, 0, sizeof(buffer));

	if (attempt(operation, &left))
		errx(1, "it fails with no fault");
	total = NEVER - left;
	for (int n = 1; n <= total; n++) {
		if (n > ends && n <= total - ends && n % stride)
			continue;
		left = n;
		failures += attempt(operation, &left);
		tried++;
	}

	left = NEVER;
	if (attempt(operation, &left))
		errx(1, "it no longer works");
	printf("%d allocations, %d made to fail, %d failures\n", total, tried, failures);
	return !failures;
}
