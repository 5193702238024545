/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers from a process's files in /proc. Reading those may block while the process is in exec. */
#ifndef LOCKSTAT_PROC_H
#define LOCKSTAT_PROC_H

#include <linux/types.h>

enum stat_field { STAT_START_TIME = 22, STAT_START_STACK = 28 };

/* Both give 0 if the number cannot be had. */
__u64 stat_field(__u32 pid, enum stat_field field);
__u64 last_in_status(__u32 pid, const char *key);

#endif /* LOCKSTAT_PROC_H */
