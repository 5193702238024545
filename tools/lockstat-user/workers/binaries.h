/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_BINARIES_H
#define LOCKSTAT_BINARIES_H

#include <stdbool.h>
#include <elfutils/libdwfl.h>
#include <linux/types.h>

#include "util/memory.h"

struct binary;

/**
 * struct binaries - the programs and libraries that stacks have led into; see binaries.c
 * @open_debug_file: returns the file of debug information that has a build id, or -1
 * @open_linked_file: likewise the one of that name beside a binary
 * @context: for those two
 * @dwfl: has those that are open; NULL if none is
 * @nr_open: how many those are
 * @by_version: each version of each file that has been met
 * @by_number: the same
 * @by_mapping: the file of each mapping that has been met
 */
struct binaries {
	int (*open_debug_file)(void *context, const void *build_id, size_t size);
	int (*open_linked_file)(void *context, const struct binary *binary, const char *name);
	void *context;
	Dwfl *dwfl;
	unsigned int nr_open;
	struct binary *by_version;
	UT_array *by_number;
	struct known_mapping *by_mapping;
};

struct binary *binaries_find(struct binaries *binaries, __u64 mapping);
struct binary *binaries_add(struct binaries *binaries, __u64 mapping, const char *path, int fd);
__u64 binary_address(const struct binary *binary, __u64 offset);
bool binaries_has(const struct binaries *binaries, __u64 address);
bool binaries_can_unwind(const struct binaries *binaries, __u64 address);
void binaries_describe(struct binaries *binaries, __u64 address, FILE *out);
void binaries_close(struct binaries *binaries);
void binaries_stay_bounded(struct binaries *binaries);

#endif /* LOCKSTAT_BINARIES_H */
