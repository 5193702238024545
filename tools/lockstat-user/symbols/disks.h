/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_DISKS_H
#define LOCKSTAT_DISKS_H

#include "model/links.h"

/* A reading of /proc/diskstats, at a @time on the module's clock. All zeroes when empty. */
struct disk_counters {
	struct disk_counter *by_name;
	__u64 time;
};

void name_block_device(__u64 device, char *name, size_t size);
void name_disk(struct link *link);
__u64 device_named(const char *name);
__u64 partition_of(const struct link *disk, unsigned int number);

void disk_counters_read(struct disk_counters *counters);
void disk_counters_free(struct disk_counters *counters);
void time_disks(struct links *links, const struct disk_counters *since);

#endif /* LOCKSTAT_DISKS_H */
