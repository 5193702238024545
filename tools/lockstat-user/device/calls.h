/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_CALLS_H
#define LOCKSTAT_CALLS_H

#include <linux/types.h>

char *call_name(__u32 call);

#endif /* LOCKSTAT_CALLS_H */
