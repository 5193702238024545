// SPDX-License-Identifier: GPL-2.0
/* Adds up the time that tasks have lost, by cgroup and by the kind of its root. */
#include <assert.h>
#include <string.h>

#include "model/blocked.h"
#include "model/owner.h"
#include "query/findings.h"
#include "query/metrics.h"
#include "util/array.h"

static_assert(NR_LINK_KINDS <= 32, "each kind needs a bit");

/* Logins and transient scopes come and go, so those count for the slice that has them. */
static size_t labelled_length(const char *path)
{
	const char *scope = strstr(path, ".scope");
	const char *slash = scope ? memrchr(path, '/', scope - path) : NULL;

	return owner_of(path).length	     ?:
		       slash && slash > path ? (size_t)(slash - path) :
					       strlen(path);
}

static struct stalled_cgroup *cgroup_for(struct stall_metrics *metrics, const char *path,
					 size_t length)
{
	struct stalled_cgroup *cgroup;

	HASH_FIND(hh, metrics->cgroups, path, length, cgroup);
	if (cgroup)
		return cgroup;
	if (HASH_COUNT(metrics->cgroups) >= MAX_LABELLED_CGROUPS && strcmp(path, OTHER_CGROUPS))
		return cgroup_for(metrics, OTHER_CGROUPS, strlen(OTHER_CGROUPS));
	cgroup = zalloc(sizeof(*cgroup) + length + 1);
	memcpy(cgroup->path, path, length);
	HASH_ADD(hh, metrics->cgroups, path, length, cgroup);
	return cgroup;
}

/* For when the metrics have been written. */
void stall_metrics_mark_shown(struct stall_metrics *metrics)
{
	for_each_in_hash(cgroup, metrics->cgroups) {
		for (enum link_kind kind = 0; kind < NR_LINK_KINDS; kind++)
			cgroup->is_shown |= cgroup->times[kind] ? BIT(kind) : 0;
	}
}

/* Time that is only likely lost does not count. */
void stall_metrics_add(struct stall_metrics *metrics, const struct profile *piece)
{
	const struct catalog *catalog = &piece->catalog;

	for_each_in_hash(entry, piece->entries) {
		const struct row *row = &entry->row;
		const struct cgroup *cgroup = catalog_cgroup(catalog, row->key.cgroup);
		const char *path = cgroup ? cgroup->path : OTHER_CGROUPS;
		enum link_kind root = root_of_chain(&catalog->links, row->chain)->kind;

		if (row->sort == ROW_COVERED)
			metrics->watched += row->counts.wait_total;
		if (row->sort == ROW_CHAIN && row->key.type != BLOCKED_EVENT &&
		    is_lost_time(piece, row))
			cgroup_for(metrics, path, labelled_length(path))->times[root] +=
				row->counts.wait_total;
	}
}

void stall_metrics_free(struct stall_metrics *metrics)
{
	hash_free(metrics->cgroups, free);
}
