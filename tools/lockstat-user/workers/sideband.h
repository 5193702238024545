/* SPDX-License-Identifier: GPL-2.0 */
/* perf's records of the forks, execs, exits and executable mappings on the whole machine. */
#ifndef LOCKSTAT_SIDEBAND_H
#define LOCKSTAT_SIDEBAND_H

#include <stdbool.h>
#include <linux/perf_event.h>

#include "util/memory.h"

/**
 * struct sideband - one event for each CPU
 * @fds: a struct pollfd for each event, after those that the caller has put there
 * @nr_others: how many of those the caller has put there
 * @opened: when the events were opened
 * @rings: the buffer of each
 * @pending: the records that have been read, and may have earlier ones still to come
 */
struct sideband {
	UT_array *fds;
	size_t nr_others;
	__u64 opened;
	UT_array *rings;
	UT_array *pending;
};

/* The kernel's layouts. Each record ends with its time. */
struct sideband_record {
	struct perf_event_header header;
	union {
		__u32 pid;
		struct {
			__u32 pid;
			__u32 parent;
			__u32 tid;
		} task;
		struct {
			__u32 pid;
			__u32 tid;
			__u64 start;
			__u64 size;
			__u64 offset;
			__u32 major;
			__u32 minor;
			__u64 inode;
			__u64 generation;
			__u32 protection;
			__u32 flags;
			char path[8];	/* or longer */
		} mapping;
	};
};

typedef void sideband_fn(void *context, const struct sideband_record *record, __u64 time);

void sideband_init(struct sideband *sideband, UT_array *fds);
bool sideband_open(struct sideband *sideband);
__u64 sideband_read(struct sideband *sideband, sideband_fn *take, void *context);

#endif /* LOCKSTAT_SIDEBAND_H */
