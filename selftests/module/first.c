// SPDX-License-Identifier: GPL-2.0
/*
 * The module's first variable. Some kernels' linker scripts leave symbols of
 * their own in the first page of a module's data, which would hide the name of
 * any other lock that lay there.
 */
#include "traffic.h"

struct traffic_page traffic_first = {
	.mutex = __MUTEX_INITIALIZER(traffic_first.mutex),
	.rest = "A free RT mutex is all zeroes, and would go to .bss.",
};
