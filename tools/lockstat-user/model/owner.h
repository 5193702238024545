/* SPDX-License-Identifier: GPL-2.0 */
/* The service or the container that a cgroup belongs to, by the names that their managers use. */
#ifndef LOCKSTAT_OWNER_H
#define LOCKSTAT_OWNER_H

#include <stdbool.h>
#include <stddef.h>

/* An item of a filter by cgroup may be one of these and then a name, in place of a path. */
#define UNIT_ITEM	"unit:"
#define CONTAINER_ITEM	"container:"

/**
 * struct owner - all zeroes if there is none
 * @name: a unit's, or a container's whole id
 * @is_container: which of those it is
 * @length: of the part of the cgroup's path that leads to the owner's own cgroup
 */
struct owner {
	char name[256];
	bool is_container;
	size_t length;
};

struct owner owner_of(const char *path);
bool cgroup_is_named(const char *path, const char *item);
const char *cgroup_below_root(const char *word, size_t *length);

#endif /* LOCKSTAT_OWNER_H */
