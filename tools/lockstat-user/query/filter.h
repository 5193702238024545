/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_FILTER_H
#define LOCKSTAT_FILTER_H

#include <argz.h>
#include <stdbool.h>
#include <string.h>

#include "model/blocked.h"
#include "model/row.h"

/**
 * struct filter - which waits a report is about; each part is unset if 0 or NULL
 * @types: a bit for each. A blocked wait passes only if its type is named, or with @blocked.
 * @blocked: blocked waits of every type pass too
 * @locks: names, patterns, addresses and paths; an argz vector
 * @locks_size: its size
 * @functions: parts of a name in the waiter's stack; likewise
 * @functions_size: its size
 * @cgroups: as for cgroup_is_named(); likewise
 * @cgroups_size: its size
 * @pids: processes, each with its descendants; borrowed. Only a capture is filtered so.
 * @processes: if there are @pids, the processes of these names pass too; an argz vector
 * @processes_size: its size
 */
struct filter {
	__u64 types;
	bool blocked;
	char *locks;
	size_t locks_size;
	char *functions;
	size_t functions_size;
	char *cgroups;
	size_t cgroups_size;
	const UT_array *pids;
	char *processes;
	size_t processes_size;
};

#define for_each_word(word, list, size) \
	for (const char *(word) = NULL; ((word) = argz_next(list, size, word));)

/* For the verbs that show blocked waits unasked, as long as the user names no types. */
static inline struct filter with_blocked(struct filter filter)
{
	filter.blocked |= !filter.types;
	return filter;
}

static inline bool wants_blocked(const struct filter *filter)
{
	return filter->blocked || filter->types & ALL_BLOCKED_TYPES;
}

/* Whether @word, an item of -L, is a path or a pattern for paths. */
static inline bool is_path_item(const char *word)
{
	return strchr(word, '/');
}

static inline bool filter_is_set(const struct filter *filter)
{
	return filter->types || filter->locks || filter->functions || filter->cgroups ||
	       filter->pids;
}

__u32 filter_keys(const struct filter *filter);
bool filter_has_path(const struct filter *filter);
bool filter_passes(const struct filter *filter, const struct catalog *catalog,
		   const struct row *row);
void filter_free(struct filter *filter);

#endif /* LOCKSTAT_FILTER_H */
