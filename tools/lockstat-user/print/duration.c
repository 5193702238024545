// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "print/duration.h"
#include "util/array.h"

struct duration duration_of(__u64 nanoseconds)
{
	static const struct {
		const char *name;
		__u64 length;
	} units[] = {
		{ "ns",	1 },
		{ "us",	1000 },
		{ "ms",	1000000 },
		{ "s",	1000000000 },
		{ "min",	1000000000ULL * 60 },
		{ "h",	1000000000ULL * 60 * 60 },
	};
	struct duration duration;
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(units) && nanoseconds >= units[i + 1].length)
		i++;
	snprintf(duration.number, sizeof(duration.number), "%.*f", i ? 2 : 0,
		 (double)nanoseconds / units[i].length);
	duration.unit = units[i].name;
	return duration;
}
