// SPDX-License-Identifier: GPL-2.0
/*
 * usage: client COMMAND
 *
 * Uses the calls of /dev/lockcon while the shell runs COMMAND, and prints what it is told. Its
 * structures are longer than today's.
 */
#include <assert.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A program's own macros do not get into the header's names. */
#define MUTEX pthread_mutex_t
#include <linux/lockcon.h>
static_assert(LOCKCON_TYPE_MUTEX == 3, "the types keep their numbers");

#define ROOM		64
#define CALL(fd, ...)	checked(ioctl(fd, __VA_ARGS__), #__VA_ARGS__)

static long checked(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

#include "client_future.h"

static const char *symbol_at(int fd, __u64 address)
{
	static struct lockcon_symbol symbol;

	symbol = (struct lockcon_symbol){ .address = address };
	return ioctl(fd, LOCKCON_IOC_SYMBOL, &symbol) ? "-" : symbol.name;
}

/* Ends the line with the key's pid, name, lock, caller, top of stack, role and cgroup. */
static void print_key(int fd, const struct key_type *key)
{
	struct lockcon_place place = { .lock = key->lock, .id = key->place };
	struct lockcon_cgroup cgroup = { .id = key->cgroup };
	struct lockcon_stack stack = { .id = key->stack };

	CALL(fd, LOCKCON_IOC_STACK, &stack);
	CALL(fd, LOCKCON_IOC_PLACE, &place);
	CALL(fd, LOCKCON_IOC_CGROUP, &cgroup);
	printf(" %u %s %s", key->pid, key->comm, symbol_at(fd, key->lock));
	printf(" %s", symbol_at(fd, key->caller));
	printf(" %s %u %s\n", symbol_at(fd, stack.ips[0]), place.role, cgroup.path);
}

static int record(__u32 flags)
{
	const struct lockcon_config config = {
		.keys = LOCKCON_KEY_LOCK | LOCKCON_KEY_TASK | LOCKCON_KEY_CALLER |
			LOCKCON_KEY_STACK | LOCKCON_KEY_CGROUP,
		.holder_keys = flags ? LOCKCON_KEY_TASK : 0,
		.flags = flags,
		.max_stack = 4,
		.types = 1 << LOCKCON_TYPE_SEMAPHORE,
	};
	int fd = open(LOCKCON_DEVICE, O_RDONLY);

	if (fd < 0)
		err(1, LOCKCON_DEVICE);
	start(fd, &config);
	return fd;
}

static void print_rows(int fd)
{
	struct row rows[ROOM];
	long nr;

	while ((nr = fetch_rows(fd, rows)))
		for (const struct row *row = rows; row < rows + nr; row++) {
			printf("row %llu %llu", row->counts.contended, row->counts.wait_total);
			print_key(fd, &row->key);
		}
}

static void print_holders(int fd)
{
	struct row rows[ROOM];
	long nr;

	while ((nr = fetch_rows(fd, rows)))
		for (const struct row *row = rows; row < rows + nr; row++) {
			if (row->flags & LOCKCON_ROW_HOLDER)
				printf("holder %llu %llu %u %s %s\n", row->counts.contended,
				       row->counts.wait_total, row->key.pid, row->key.comm,
				       symbol_at(fd, row->key.lock));
		}
}

static void print_waiters(int fd)
{
	struct waiter waiters[ROOM];
	long nr = fetch_waiters(fd, waiters);

	for (const struct waiter *waiter = waiters; waiter < waiters + nr; waiter++)
		printf("waiter %u %s %u %s\n", waiter->key.pid, symbol_at(fd, waiter->key.lock),
		       waiter->holder.pid, waiter->holder.comm);
}

int main(int argc, char **argv)
{
	struct lockcon_status status;
	int plain, holders;
	__u32 version;

	if (argc != 2)
		errx(2, "usage: %s COMMAND", argv[0]);
	plain = record(0);
	holders = record(LOCKCON_RECORD_HOLDERS);
	if (system(argv[1]))
		errx(1, "'%s' failed", argv[1]);
	CALL(holders, LOCKCON_IOC_STOP);
	CALL(plain, LOCKCON_IOC_STOP);

	CALL(plain, LOCKCON_IOC_VERSION, &version);
	CALL(plain, LOCKCON_IOC_STATUS, &status);
	printf("version %u\nduration %llu\n", version, status.duration);
	print_rows(plain);
	print_holders(holders);
	print_waiters(plain);
	return 0;
}
