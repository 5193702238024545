// SPDX-License-Identifier: GPL-2.0
/* The module's first variable, whose address the linker may give other names too. */
#include "traffic.h"

DEFINE_MUTEX(traffic_first);	/* protects nothing */
