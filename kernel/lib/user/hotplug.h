/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_USER_HOTPLUG_H
#define LOCKCON_USER_HOTPLUG_H

#include <linux/types.h>

u64 lockcon_cpu_onlined(void);

int lockcon_hotplug_init(void);
void lockcon_hotplug_exit(void);

#endif /* LOCKCON_USER_HOTPLUG_H */
