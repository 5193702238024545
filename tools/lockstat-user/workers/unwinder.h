/* SPDX-License-Identifier: GPL-2.0 */
/* The messages between the mapper and the unwinder. */
#ifndef LOCKSTAT_UNWINDER_H
#define LOCKSTAT_UNWINDER_H

#include <limits.h>
#include <linux/lockcon.h>

#include "model/user_stacks.h"
#include "workers/helper.h"

#define MAX_RANGES	2048
#define MAX_BUILD_ID	64	/* bytes */

/**
 * struct code_range - an executable mapping
 * @start: its first address
 * @end: the address after its last
 * @offset: of @start in its file
 * @serial: tells it from the other mappings that the mapper has known; 0 if it is of no file
 */
struct code_range {
	__u64 start;
	__u64 end;
	__u64 offset;
	__u64 serial;
};

/**
 * struct unwind_request - a copy to unwind
 * @copy: from the module
 * @ranges: of its process at the time; these end the message. Where two overlap, the first counts.
 */
struct unwind_request {
	struct lockcon_user_stack copy;
	struct code_range ranges[MAX_RANGES];
};

/*
 * The mapper answers a reply that wants a file with the file's path and its NUL, and with the file
 * itself if it can be had. The unwinder then replies again.
 */
enum unwind_step {
	UNWIND_DONE,		/* @data is as in a struct user_stack, or empty */
	UNWIND_WANTS_PROGRAM,	/* the file of the request's range @range */
	UNWIND_WANTS_DEBUG,	/* the system's debug information for the build id in @data */
	UNWIND_WANTS_LINKED,	/* the debug file that @range's file links to, named in @data */
	UNWIND_WANTS_JIT_MAP,	/* the process's /tmp/perf-PID.map */
};

/* The unwinder may have been taken over, so nothing in this is trusted. @data ends the message. */
struct unwind_reply {
	__u32 step;
	__u32 range;
	char data[MAX_USER_STACK_BYTES];
};

extern const struct helper_job unwinder_job;

#endif /* LOCKSTAT_UNWINDER_H */
