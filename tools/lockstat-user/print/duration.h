/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_DURATION_H
#define LOCKSTAT_DURATION_H

#include <linux/types.h>

/* A length of time for people, such as "1.50" and "ms". */
struct duration {
	char number[24];
	const char *unit;
};

struct duration duration_of(__u64 nanoseconds);

#endif /* LOCKSTAT_DURATION_H */
