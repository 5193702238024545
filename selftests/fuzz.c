// SPDX-License-Identifier: GPL-2.0
/*
 * usage: fuzz SEED ROUNDS
 *
 * Calls lockcon's ioctls, parameters and perf events with arguments that are
 * nearly right, from two threads that share their files. The kernel's own checks
 * are the judges. It fails by itself on an error that no call should give, and
 * if any sort of call was never both granted and refused. While kptr_restrict is 2,
 * it also fails on a kernel address in any word of any answer.
 *
 * Something else must be waiting for a lock all the while.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/lockcon_samples.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "answers.h"
#include "kselftest.h"

#define NR_FILES	3
#define ROOM		(16 * 4096)
#define PLACE_WORDS	5	/* in the kernel's record of a place */
#define PICK(array)	((array)[below(ARRAY_SIZE(array))])

static int files[NR_FILES], pmu_type;
static long rounds;
static bool hidden;
static __thread unsigned int state;
/* It ends at a page that is not mapped. */
static __thread char *room;
/* What was in the room before the kernel was called. */
static __thread __u64 before[ROOM / 8];
/* From the latest row, so that lookups find something. */
static __thread struct lockcon_key2 known;

static unsigned int below(unsigned int limit)
{
	return rand_r(&state) % limit;
}

static __u64 odd_number(void)
{
	const __u64 edges[] = { 0, 1, 2, 63, 64, 65, 0x10000, INT32_MAX, UINT32_MAX, -1, -4096 };

	return below(3) ? PICK(edges) : (__u64)rand_r(&state) << below(40);
}

/* Sometimes spoils a few of @data's fields. Returns a copy, or sometimes a bad pointer. */
static void *argument(const void *data, size_t size)
{
	char *copy = memcpy(room + ROOM - size, data, size);

	while (!below(3)) {
		__u64 value = odd_number();

		memcpy(copy + below(size / 8) * 8 + below(2) * 4, &value, 4);
	}
	memcpy(before, room, ROOM);
	return below(12) ? copy : below(2) ? copy + 1 + below(size) : (void *)odd_number();
}

/* Half of them have no details. */
static __u32 some_keys(void)
{
	return below(2) ? below(LOCKCON_KEY_OBJECT) : below(2 * LOCKCON_KEY_USER_STACK);
}

static long start(int fd)
{
	/* Some valid sets of LOCKCON_RECORD_* flags. A watch is set up below. */
	static const __u32 flags[] = { 0x0, 0x1, 0x2, 0x3, 0x8, 0x9, 0xa, 0xb, 0x10, 0x19, 0x48 };
	__u64 pid = below(4) ? (__u64)getpid() : odd_number(), item = odd_number();
	const struct lockcon_array one = { (uintptr_t)&item, 1 }, none = {};
	struct lockcon_config config = {
		.keys = some_keys(), .flags = PICK(flags), .rows = below(2) * below(100),
		.target = below(2) * below(4),
		.cpus = below(6) ? none : one, .locks = below(6) ? none : one,
		.cgroups = below(6) ? none : one,
	};
	struct lockcon_start sized;

	if (config.target)
		config.pids = (struct lockcon_array){ (uintptr_t)&pid, 1 };
	if (config.flags & (LOCKCON_RECORD_HOLDERS | LOCKCON_RECORD_STALLS))
		config.holder_keys = some_keys();
	if ((config.keys | config.holder_keys) & LOCKCON_KEY_STACK)
		config.max_stack = 1 + below(LOCKCON_MAX_STACK);
	sized = (struct lockcon_start){ .size = sizeof(sized), .config = config };
	if (config.holder_keys) {
		sized.budget = below(LOCKCON_MAX_BUDGET);
		sized.worst = below(LOCKCON_MAX_WORST);
	}
	if (!below(4)) {
		sized.config.flags = LOCKCON_RECORD_WATCH;
		sized.config.keys &= LOCKCON_KEY_USER_STACK | LOCKCON_KEY_OBJECT;
		sized.config.holder_keys = 0;
		sized.config.max_stack = 0;
		sized.over = LOCKCON_MIN_OVER * (1 + below(20));
	}
	return ioctl(fd, LOCKCON_IOC_START2, argument(&sized, sizeof(sized)));
}

static long stop(int fd)
{
	__u32 helpers[LOCKCON_MAX_HELPERS] = { below(2) * getpid(), below(1000), -below(2) };

	if (!below(4))
		return ioctl(fd, LOCKCON_IOC_HELPERS, argument(helpers, sizeof(helpers)));
	return ioctl(fd, below(3) ? LOCKCON_IOC_STOP : LOCKCON_IOC_FORGET);
}

static long reopen(int fd)
{
	int fresh = open(LOCKCON_DEVICE, below(8) ? O_RDWR : O_DIRECTORY);

	return fresh < 0 || dup2(fresh, fd) < 0 ? -1 : close(fresh);
}

static long read_rows(int fd)
{
	struct lockcon_row2 *rows = (void *)room + below(2) * below(ROOM / 8) * 8;
	const struct lockcon_fetch fetch = {
		sizeof(fetch), LOCKCON_FETCH_ROWS, sizeof(*rows), sizeof(rows->key),
		{ (uintptr_t)rows, below(ROOM / sizeof(*rows)) },
	};
	long nr = ioctl(fd, LOCKCON_IOC_FETCH, &fetch);

	if (nr > 0)
		known = rows->key;
	return nr;
}

static long list(int fd)
{
	struct lockcon_array array = { (uintptr_t)room + below(2) * below(ROOM), below(300) };
	struct lockcon_fetch fetch = {
		.size = sizeof(fetch), .what = below(10), .record_size = 8 * (14 + below(18)),
		.key_size = 8 * (7 + below(6)), .records = array,
	};
	long result;

	if (below(3) == 0)
		fetch.what = LOCKCON_FETCH_SAMPLES;
	if (fetch.what == LOCKCON_FETCH_SAMPLES && below(8)) {
		fetch.record_size = sizeof(struct lockcon_sample);
		fetch.key_size = sizeof(struct lockcon_key2);
	}
	if (fetch.what == LOCKCON_FETCH_OBJECTS)
		fetch.record_size = sizeof(struct lockcon_object);
	if (fetch.what == LOCKCON_FETCH_USER_STACKS) {
		/* A program may have any word on its stack, so this answer is not searched. */
		fetch.record_size = sizeof(struct lockcon_user_stack);
		result = ioctl(fd, LOCKCON_IOC_FETCH, argument(&fetch, sizeof(fetch)));
		memcpy(before, room, ROOM);
		return result;
	}
	return ioctl(fd, LOCKCON_IOC_FETCH, argument(&fetch, sizeof(fetch)));
}

/* As with a fetch of those, the answer is not searched. Only this call may find a task busy. */
static long copy_user_stack(int fd)
{
	struct lockcon_user_stack copy = { .time = below(2) ? ~0ULL : 0 };
	long result;

	copy.pid = below(2) ? getppid() + below(9) : below(99);
	result = ioctl(fd, LOCKCON_IOC_USER_STACK, argument(&copy, sizeof(copy)));
	memcpy(before, room, ROOM);
	if (result < 0 && (errno == EAGAIN || errno == EBUSY || errno == ETIMEDOUT))
		errno = ESRCH;
	return result;
}

static long look_up(int fd)
{
	struct lockcon_symbol symbol = { known.caller, below(200) };
	struct lockcon_place place = { known.lock, below(2) ? known.place : known.stack };
	struct lockcon_stack stack = { below(2) ? known.stack : known.place };
	struct lockcon_cgroup cgroup = { known.cgroup };
	struct lockcon_status status = {};

	switch (below(7)) {
	case 0:
		return ioctl(fd, LOCKCON_IOC_SYMBOL, argument(&symbol, sizeof(symbol)));
	case 1:
		return ioctl(fd, LOCKCON_IOC_PLACE, argument(&place, sizeof(place)));
	case 2:
		return ioctl(fd, LOCKCON_IOC_STACK, argument(&stack, sizeof(stack)));
	case 3:
		return ioctl(fd, LOCKCON_IOC_CGROUP, argument(&cgroup, sizeof(cgroup)));
	case 4:
		return ioctl(fd, LOCKCON_IOC_STATUS, argument(&status, sizeof(status)));
	case 5:
		return copy_user_stack(fd);
	default:
		return ioctl(fd, LOCKCON_IOC_VERSION ^ below(2) << below(30), room);
	}
}

static long set_parameter(int unused)
{
	static const char *const names[] = {
		"enable", "silent_waits", "return_probes", "acquires", "reset",
	};
	static const char *const values[] = { "1", "0", "Y\n", "off", "2", "\n", "-1", "%n" };
	const char *value = PICK(values);
	char path[64];
	long result;
	int fd;

	snprintf(path, sizeof(path), "/sys/module/lockcon/parameters/%s", PICK(names));
	fd = open(path, O_WRONLY);
	if (fd < 0)
		err(1, "%s", path);
	result = write(fd, value, strlen(value));
	close(fd);
	return result;
}

static long open_event(int unused)
{
	static const int requests[] = {
		PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_RESET,
		PERF_EVENT_IOC_PERIOD,
	};
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = pmu_type,
		.config = below(LOCKCON_NR_EVENTS + 1) | (__u64)below(2) * below(2048) << 8,
		.config1 = below(16) ? 0 : odd_number(),
		.sample_period = below(2) * (below(4) ? below(1000) : odd_number()),
		.sample_type = below(2048) & ~PERF_SAMPLE_READ,
		.freq = !below(4), .inherit = below(2), .pinned = !below(4), .disabled = !below(4),
		.exclude_kernel = !below(16), .exclude_user = below(2), .precise_ip = !below(16),
	};
	int cpu = (int)below(3) - 1, fd;
	__u64 period = odd_number();
	void *samples;

	fd = syscall(SYS_perf_event_open, &attr, cpu < 0 || below(2) ? 0 : -1, cpu, -1, 0);
	if (fd < 0)
		return -1;
	samples = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	while (below(4)) {
		int request = PICK(requests);

		ioctl(fd, request, request == PERF_EVENT_IOC_PERIOD ? &period : NULL);
		if (read(fd, room, 64) < 0)
			err(1, "reading an event");
	}
	munmap(samples, 2 * getpagesize());
	return close(fd);
}

static struct call {
	const char *name;
	long (*make)(int fd);
	unsigned int weight;
	unsigned long outcomes[2];
} calls[] = {
	{ "start", start, 4 }, { "stop", stop, 1 }, { "open", reopen, 2 }, { "read", read_rows, 8 },
	{ "list", list, 4 }, { "lookup", look_up, 12 }, { "parameter", set_parameter, 1 },
	{ "perf", open_event, 2 },
};

static bool is_expected(int error)
{
	static const int errors[] = {
		EINVAL, EFAULT, ENOENT, ENOTTY, EALREADY, ESRCH, ENODEV, E2BIG, ENOSPC, EOPNOTSUPP,
		ENOTDIR,
	};

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errors[i] == error)
			return true;
	return false;
}

static bool has_every_outcome(void)
{
	for (const struct call *call = calls; call < calls + ARRAY_SIZE(calls); call++)
		if (!__atomic_load_n(&call->outcomes[0], __ATOMIC_RELAXED) ||
		    !__atomic_load_n(&call->outcomes[1], __ATOMIC_RELAXED))
			return false;
	return true;
}

/* A short run may miss an outcome by chance, so it then goes on for up to this long. */
#define MOST_ROUNDS 1500

static void *fuzz(void *seed)
{
	state = (uintptr_t)seed;
	room = mmap(NULL, 2 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mprotect(room, ROOM, PROT_READ | PROT_WRITE))
		err(1, "mprotect");

	for (long round = 0; round < rounds || (round < MOST_ROUNDS && !has_every_outcome());) {
		struct call *call = &PICK(calls);
		bool refused;

		if (below(12) >= call->weight)
			continue;
		memcpy(before, room, ROOM);
		refused = call->make(PICK(files)) < 0;
		if (refused && !is_expected(errno))
			err(1, "round %ld: %s", round, call->name);
		if (hidden)
			check_answer(call->name, room, before, ROOM);
		__atomic_add_fetch(&call->outcomes[refused], 1, __ATOMIC_RELAXED);
		round++;
	}
	return NULL;
}

/* Chance would seldom give PLACE the id of a stack that is just as long as a place. */
static void mix_up_ids(unsigned int depth)
{
	const struct lockcon_start start = { sizeof(start), .config = {
		.keys = LOCKCON_KEY_LOCK | LOCKCON_KEY_STACK, .max_stack = depth,
	} };
	int fd = open(LOCKCON_DEVICE, O_RDWR);
	struct lockcon_row2 row = {};
	const struct lockcon_fetch fetch = {
		sizeof(fetch), LOCKCON_FETCH_ROWS, sizeof(row), sizeof(row.key),
		{ (uintptr_t)&row, 1 },
	};
	struct lockcon_place place;

	if (fd < 0 || ioctl(fd, LOCKCON_IOC_START2, &start))
		err(1, "starting");
	while (!row.key.stack)
		if (ioctl(fd, LOCKCON_IOC_FETCH, &fetch) < 0)
			err(1, "reading");

	place = (struct lockcon_place){ row.key.lock, row.key.stack };
	if (!ioctl(fd, LOCKCON_IOC_PLACE, &place)) {
		check_answer("PLACE", &place, NULL, sizeof(place));
		errx(1, "PLACE took the id of a stack");
	}
	/* 0 stands for itself, and so is the one address that everybody knows. */
	place = (struct lockcon_place){};
	if (!ioctl(fd, LOCKCON_IOC_PLACE, &place))
		errx(1, "PLACE took the lock 0");
	close(fd);
}

int main(int argc, char **argv)
{
	FILE *type = fopen("/sys/bus/event_source/devices/lockcon/type", "r");
	pthread_t other;
	int status = 0;

	if (argc != 3)
		errx(2, "usage: fuzz SEED ROUNDS");
	if (!type || fscanf(type, "%d", &pmu_type) != 1)
		errx(2, "load lockcon first");
	rounds = atol(argv[2]) / 2;
	hidden = addresses_are_hidden();
	if (hidden)
		mix_up_ids(PLACE_WORDS);
	for (int i = 0; i < NR_FILES; i++)
		files[i] = open(LOCKCON_DEVICE, O_RDWR);

	if (pthread_create(&other, NULL, fuzz, (void *)(2 * atol(argv[1]))))
		errx(2, "cannot start a thread");
	fuzz((void *)(2 * atol(argv[1]) + 1));
	pthread_join(other, NULL);

	for (const struct call *call = calls; call < calls + ARRAY_SIZE(calls); call++) {
		printf("%s %lu/%lu ", call->name, call->outcomes[0], call->outcomes[1]);
		status |= !call->outcomes[0] || !call->outcomes[1];
	}
	puts("granted/refused");
	return status;
}
