/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SPACES_H
#define LOCKSTAT_SPACES_H

#include <linux/lockcon.h>

#include "workers/sideband.h"

#define MAX_READING	64

/**
 * struct mapping - a file that is mapped to be executed
 * @start: its first address
 * @end: the address after its last
 * @offset: of @start in the file
 * @device: as in /proc/PID/maps, which is not always as in stat()
 * @inode: 0 for anonymous memory
 * @time: when it was mapped; 0 if it is known from /proc/PID/maps
 * @serial: tells it from every other mapping; never 0
 * @path: of the file at that time
 */
struct mapping {
	__u64 start;
	__u64 end;
	__u64 offset;
	__u64 device;
	__u64 inode;
	__u64 time;
	__u64 serial;
	char *path;
};

static inline bool mapping_has_file(const struct mapping *mapping)
{
	return mapping->inode || !strcmp(mapping->path, "[vdso]");
}

/**
 * struct spaces - the address spaces of the machine's processes, past and present
 * @sideband: tells of the changes
 * @has_sideband: it could be opened
 * @known_until: the changes up to this time have been taken in
 * @nr_mappings: how many have been met, for their serial numbers
 * @by_pid: the latest address space of each pid
 * @all: every one, oldest first
 * @nr: how many those are
 * @bytes: the memory of their mappings
 * @reading: those whose /proc/PID/maps is being read
 * @nr_reading: how many those are
 */
struct spaces {
	struct sideband sideband;
	bool has_sideband;
	__u64 known_until;
	__u64 nr_mappings;
	struct space *by_pid;
	struct space *all;
	size_t nr;
	size_t bytes;
	struct space *reading[MAX_READING];
	unsigned int nr_reading;
};

void spaces_init(struct spaces *spaces, UT_array *fds);
void spaces_update(struct spaces *spaces);
bool spaces_finish_readings(struct spaces *spaces);
bool spaces_prepare(struct spaces *spaces, const struct lockcon_user_stack *copy);
size_t spaces_list(struct spaces *spaces, const struct lockcon_user_stack *copy,
		   const struct mapping **list, size_t max);
bool spaces_has_moved_on(struct spaces *spaces, const struct lockcon_user_stack *copy);

#endif /* LOCKSTAT_SPACES_H */
