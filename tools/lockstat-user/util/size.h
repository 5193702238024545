/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SIZE_H
#define LOCKSTAT_SIZE_H

#include <linux/types.h>
#include <stdio.h>

struct size {
	char text[16];
};

/* As in "64 MiB" or "1.5 GiB". */
static inline struct size size_of(__u64 bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double number = bytes;
	struct size size;
	size_t unit = 0;

	for (; number >= 1000; unit++)
		number /= 1024;
	snprintf(size.text, sizeof(size.text), "%.*g %s", number < 10 ? 2 : 3, number, units[unit]);
	return size;
}

#endif /* LOCKSTAT_SIZE_H */
