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

/* In local time, as in "2027-01-02 03:10:00". */
struct date {
	char text[32];
};

struct date date_of(__u64 time);
__u64 module_time(void);
void module_time_init(void);

/* For a @time on the module's clock. */
static inline __u64 in_realtime(__u64 time)
{
	return time + read_clock(CLOCK_REALTIME) - module_time();
}

#endif /* LOCKSTAT_CLOCK_H */
