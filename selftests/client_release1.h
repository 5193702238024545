/* SPDX-License-Identifier: GPL-2.0 */
/* client.c's records and calls, as release 1 has them. */
#define row	lockcon_row
#define entry	lockcon_entry
#define waiter	lockcon_waiter
#define key_type	lockcon_key

static void start(int fd, const struct lockcon_config *config)
{
	CALL(fd, LOCKCON_IOC_START, config);
}

static long fetch_rows(int fd, struct lockcon_row *rows)
{
	long size = read(fd, rows, ROOM * sizeof(*rows));

	if (size < 0 || size % sizeof(*rows))
		err(1, "read() returned %ld", size);
	return size / sizeof(*rows);
}

static long fetch_journal(int fd, struct lockcon_entry *entries)
{
	struct lockcon_array array = { (unsigned long)entries, ROOM };

	return CALL(fd, LOCKCON_IOC_JOURNAL, &array);
}

static long fetch_waiters(int fd, struct lockcon_waiter *waiters)
{
	struct lockcon_array array = { (unsigned long)waiters, ROOM };

	return CALL(fd, LOCKCON_IOC_WAITERS, &array);
}
