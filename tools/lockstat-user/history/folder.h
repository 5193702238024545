/* SPDX-License-Identifier: GPL-2.0 */
/* The folder of catch: a capture for each stall, and the history. */
#ifndef LOCKSTAT_FOLDER_H
#define LOCKSTAT_FOLDER_H

#include <dirent.h>

#include "model/profile.h"
#include "util/clock.h"

#define SERVICE_FOLDER	"/var/lib/lockstat/stalls"
/* The length of the history's shortest intervals. */
#define PERIOD_NS	(10 * NS_PER_SECOND)
/* The newest file takes this part of the history's limit at most. */
#define NEWEST_PART	8

/* The names sort by age. */
#define STALL_PATTERN	"stall-[0-9]*T[0-9]*Z-*[0-9].data"

/**
 * struct history_file - one file of the history
 * @name: in its folder
 * @began: about the time of its first piece, in nanoseconds since 1970
 * @level: how often it has been thinned
 * @size: in bytes, rounded up to whole blocks
 */
struct history_file {
	char name[64];
	__u64 began;
	unsigned int level;
	__u64 size;
};

/* As in "20270102T031000Z". */
struct time_in_name {
	char text[sizeof("20000101T000000Z")];
};

struct time_in_name time_in_name(__u64 time);
__u64 interval_of_file(const struct history_file *file);
UT_array *history_files(const char *folder);
__u64 history_size(const char *folder);

/**
 * struct history_writer - all zeroes at first
 * @name: of the file that is being appended to
 * @began: the time of its first piece
 * @is_new: the latest piece has begun that file
 */
struct history_writer {
	char name[64];
	__u64 began;
	bool is_new;
};

/* Works in the current folder, and returns 0 or a negative errno. */
int history_append(struct history_writer *writer, __u64 time, const void *piece, size_t size,
		   __u64 max_size);

/* In reading.c. Fills an empty @profile, or says why it cannot and returns -1. */
int history_read(const char *folder, struct span span, __u64 interval, struct profile *profile);
/* A round interval for history_read(), of which @span has about @max at most. */
__u64 history_interval(const char *folder, struct span span, size_t max);

#endif /* LOCKSTAT_FOLDER_H */
