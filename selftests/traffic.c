// SPDX-License-Identifier: GPL-2.0
/*
 * Gives one command to the lock_traffic module, and prints its reply. Static
 * and small, so that it takes few locks of its own.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "traffic.h"

static const char *explain(int error)
{
	switch (error) {
	case ENOENT:
		return "no such lock or function on this kernel; see selftests/module/";
	case EINVAL:
		return "bad command or option; see Documentation/dev/testing.rst";
	case EOPNOTSUPP:
		return "those options do not work on that lock";
	case ENXIO:
		return "a wait needs two CPUs";
	case ETIMEDOUT:
		return "the wait never began; under the hypervisor CPU flag, use spinlock_first";
	default:
		return strerror(error);
	}
}

static void survive(int signo)
{
}

int main(int argc, char **argv)
{
	char line[1024];
	ssize_t len = 0;
	int fd, i;

	if (argc < 3)
		errx(2, "usage: traffic VERB NAME [KEY=VALUE...]");
	for (i = 1; i < argc; i++) {
		len += snprintf(line + len, sizeof(line) - len, "%s ", argv[i]);
		if (len >= (ssize_t)sizeof(line))
			errx(2, "the command is too long");
	}

	/* The holder sends it to make a wait fail. */
	signal(SIGUSR1, survive);

	fd = open(TRAFFIC_FILE, O_RDWR);
	if (fd < 0)
		err(1, "load lock_traffic.ko, as root: %s", TRAFFIC_FILE);
	if (write(fd, line, len) < 0)
		errx(1, "%s %s: %s", argv[1], argv[2], explain(errno));
	len = read(fd, line, sizeof(line));
	if (len < 0)
		err(1, "%s", TRAFFIC_FILE);
	printf("pid=%d %.*s\n", getpid(), (int)len, line);
	return 0;
}
