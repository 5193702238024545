// SPDX-License-Identifier: GPL-2.0
/* Stalls on the locks of files, in the current folder. */
#include <signal.h>
#include <string.h>
#include <sys/file.h>

#include "stall.h"

#define HOLD_MS	2000

static bool is(const char *kind)
{
	return !strcmp(argument, kind);
}

static int open_lock(const char *path)
{
	return checked(open(path, O_RDWR | O_CREAT, 0600));
}

/* A POSIX or OFD lock is on the byte at @offset. */
static void take(int fd, off_t offset)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = offset, .l_len = 1 };

	checked(is("flock") ? flock(fd, LOCK_EX) :
			      fcntl(fd, is("ofd") ? F_OFD_SETLKW : F_SETLKW, &range));
}

static void hold(void)
{
	int fd = open_lock("rules.lock");

	signal(SIGIO, SIG_IGN);
	if (is("lease"))
		checked(fcntl(fd, F_SETLEASE, F_WRLCK));
	else
		take(fd, 0);
	spin_ms(HOLD_MS);
	close(fd);
}

static void hold_other_byte(void)
{
	take(open_lock("rules.lock"), 1);
	pause_ms(HOLD_MS + 300);
}

static void queue_up(void)
{
	int fd;

	pause_ms(300);
	timed(fd = open_lock("rules.lock"));
	if (!is("lease"))
		timed(take(fd, 0));
	close(fd);
}

/*
 * "proxy" computes while it holds a lock, which two "plugin"s need. The argument is flock, posix,
 * ofd or lease. "bystander" holds another range of the same file.
 */
void file_lock(void)
{
	if (is("posix") || is("ofd"))
		start_process("bystander", hold_other_byte);
	pause_ms(50);
	start_process("proxy", hold);
	start_process("plugin", queue_up);
	start_process("plugin", queue_up);
}

static void give_up(int signal)
{
	_exit(0);
}

static void take_both(const char *first, const char *second)
{
	signal(SIGALRM, give_up);
	alarm(3);
	checked(flock(open_lock(first), LOCK_EX));
	pause_ms(300);
	checked(flock(open_lock(second), LOCK_EX));
}

static void forwards(void)
{
	take_both("a", "b");
}

static void backwards(void)
{
	take_both("b", "a");
}

/* The kernel does not detect a deadlock of flock(). */
void crossed_file_locks(void)
{
	start_process("forwards", forwards);
	start_process("backwards", backwards);
}
