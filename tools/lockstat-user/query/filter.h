/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_FILTER_H
#define LOCKSTAT_FILTER_H

#include <argz.h>
#include <stdbool.h>

#include "model/catalog.h"
#include "model/row.h"

/**
 * struct filter - which waits a report is about; each part is unset if 0 or NULL
 * @types: a bit for each
 * @locks: names and addresses; an argz vector
 * @locks_size: its size
 * @functions: parts of a name in the waiter's stack; likewise
 * @functions_size: its size
 * @cgroups: paths, each with those below it; likewise
 * @cgroups_size: its size
 */
struct filter {
	__u32 types;
	char *locks;
	size_t locks_size;
	char *functions;
	size_t functions_size;
	char *cgroups;
	size_t cgroups_size;
};

#define for_each_word(word, list, size) \
	for (const char *(word) = NULL; ((word) = argz_next(list, size, word));)

__u32 filter_keys(const struct filter *filter);
bool filter_passes(const struct filter *filter, const struct catalog *catalog,
		   const struct row *row);
const char *filter_unmatched_lock(const struct filter *filter, const struct catalog *catalog);
const char *cgroup_below_root(const char *word, size_t *length);
void filter_free(struct filter *filter);

#endif /* LOCKSTAT_FILTER_H */
