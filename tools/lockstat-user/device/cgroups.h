/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_CGROUPS_H
#define LOCKSTAT_CGROUPS_H

#include <stdbool.h>
#include <linux/types.h>

char *cgroup_mount_point(void);
bool cgroup_v1_has_controllers(void);
bool cgroup_v1_in_use(void);
__u64 cgroup_id_at(const char *path);

#endif /* LOCKSTAT_CGROUPS_H */
