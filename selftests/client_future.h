/* SPDX-License-Identifier: GPL-2.0 */
/* client.c's records and calls, as a later release might have them: each has more fields. */
#include <stddef.h>

struct key_type {
	__u64 lock, caller, task_start, cgroup;
	__u32 pid, small_fields;
	char comm[LOCKCON_COMM_LEN];
	__u32 stack, place;
	char room_to_grow[255], later;
};

struct row {
	__u64 flags;
	struct key_type key;
	struct lockcon_counts counts;
	char room_to_grow[255], later;
};

struct waiter {
	__u64 flags, time;
	struct key_type key, holder;
	char room_to_grow[255], later;
};

static void expect_refusal(int fd, unsigned long call, const void *arg, int error, const char *why)
{
	if (ioctl(fd, call, arg) >= 0 || errno != error)
		errx(1, "%s was not refused with '%s'", why, strerror(error));
}

static void start(int fd, const struct lockcon_config *config)
{
	struct {
		struct lockcon_start start;
		char room_to_grow[255], later;
	} arg = { { .size = sizeof(arg), .config = *config }, .later = 1 };

	expect_refusal(fd, LOCKCON_IOC_START2, &arg, E2BIG, "an unknown field");
	arg.later = 0;
	arg.start.size = offsetof(struct lockcon_start, config.reserved);
	expect_refusal(fd, LOCKCON_IOC_START2, &arg, EINVAL, "a short argument");
	arg.start.size = sizeof(arg);
	CALL(fd, LOCKCON_IOC_START2, &arg);
}

static long fetch(int fd, enum lockcon_records what, char *records, size_t size, size_t key)
{
	const struct lockcon_fetch good = {
		.size = sizeof(good), .what = what, .record_size = size,
		.key_size = sizeof(struct key_type), .records = { (unsigned long)records, ROOM },
	};
	struct lockcon_fetch bad = good;
	long nr;

	bad.key_size = LOCKCON_MIN_KEY_SIZE - 8;
	expect_refusal(fd, LOCKCON_IOC_FETCH, &bad, EINVAL, "a short key");
	bad.key_size = size;
	expect_refusal(fd, LOCKCON_IOC_FETCH, &bad, EINVAL, "a key that fills its record");

	memset(records, 0xff, ROOM * size);
	nr = CALL(fd, LOCKCON_IOC_FETCH, &good);
	for (long i = 0; i < nr; i++, records += size)
		if (records[size - 1] || records[key + offsetof(struct key_type, later)])
			errx(1, "a field that the module does not know is not zero");
	if (nr < ROOM && *records != (char)0xff && what != LOCKCON_FETCH_ROWS)
		errx(1, "the module wrote past its last record");
	return nr;
}

#define FETCH(fd, what, to) \
	fetch(fd, LOCKCON_FETCH_##what, (char *)(to), sizeof(*(to)), offsetof(typeof(*(to)), key))
#define fetch_rows(fd, rows)		FETCH(fd, ROWS, rows)
#define fetch_waiters(fd, waiters)	FETCH(fd, WAITERS, waiters)
