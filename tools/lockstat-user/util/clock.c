// SPDX-License-Identifier: GPL-2.0
/* The clock of the module and of perf, which is CLOCK_MONOTONIC outside any time namespace. */
#include <stdio.h>
#include <sys/stat.h>

#include "util/clock.h"

static __s64 namespace_offset;

/* Each process calls this for itself, since its children may be in another time namespace. */
void module_time_init(void)
{
	FILE *file = fopen("/proc/self/timens_offsets", "re");
	long long seconds, nanoseconds;
	struct stat own, children;

	if (!file)
		return;
	/* The file is about the children's namespace, which an unshare() sets apart. */
	if (!stat("/proc/self/ns/time", &own) &&
	    !stat("/proc/self/ns/time_for_children", &children) && own.st_ino == children.st_ino &&
	    fscanf(file, "monotonic %lld %lld", &seconds, &nanoseconds) == 2)
		namespace_offset = seconds * NS_PER_SECOND + nanoseconds;
	fclose(file);
}

/* In nanoseconds. */
__u64 module_time(void)
{
	return read_clock(CLOCK_MONOTONIC) - namespace_offset;
}

struct date date_of(__u64 time)
{
	time_t seconds = time / NS_PER_SECOND;
	struct date date;
	struct tm fields;

	strftime(date.text, sizeof(date.text), "%F %T", localtime_r(&seconds, &fields));
	return date;
}
