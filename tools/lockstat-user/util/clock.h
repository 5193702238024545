/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_CLOCK_H
#define LOCKSTAT_CLOCK_H

#include <time.h>
#include <linux/types.h>

#define NS_PER_SECOND	1000000000ULL
#define NS_PER_MS	1000000ULL

static inline __u64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

__u64 module_time(void);
void module_time_init(void);

#endif /* LOCKSTAT_CLOCK_H */
