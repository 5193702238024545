// SPDX-License-Identifier: GPL-2.0
/* usage: has_recording PID. Succeeds if the module has started a recording of that process. */
#include <dirent.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/lockcon.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_device(DIR *descriptors, const char *name)
{
	char target[sizeof(LOCKCON_DEVICE) + 1] = {};

	return readlinkat(dirfd(descriptors), name, target, sizeof(target) - 1) > 0 &&
	       !strcmp(target, LOCKCON_DEVICE);
}

/* Each open file is one recording, so this asks about a duplicate of the process's own. */
static bool is_started(int pid, int fd)
{
	int copy = syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, pid, 0), fd, 0);
	struct lockcon_status status;

	if (copy < 0)
		err(2, "descriptor %d of process %d", fd, pid);
	return !ioctl(copy, LOCKCON_IOC_STATUS, &status);
}

int main(int argc, char **argv)
{
	int pid = argc == 2 ? atoi(argv[1]) : 0;
	const struct dirent *entry;
	DIR *descriptors;
	char path[32];

	if (pid <= 0)
		errx(2, "usage: has_recording PID");
	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	descriptors = opendir(path);
	if (!descriptors)
		err(2, "%s", path);
	while ((entry = readdir(descriptors)))
		if (is_device(descriptors, entry->d_name) && is_started(pid, atoi(entry->d_name)))
			return 0;
	return 1;
}
