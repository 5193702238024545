/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_METRICS_H
#define LOCKSTAT_METRICS_H

#include "model/profile.h"

/* The time of any further cgroup goes to one that is called OTHER_CGROUPS. */
#define MAX_LABELLED_CGROUPS	100
#define OTHER_CGROUPS		"[other]"

/**
 * struct stalled_cgroup - the time that the tasks of one service, container or cgroup have lost
 * @hh: by @path
 * @is_shown: a bit for each kind of root that has been in the metrics before
 * @times: by the kind of the root
 * @path: of the cgroup
 */
struct stalled_cgroup {
	UT_hash_handle hh;
	__u32 is_shown;
	__u64 times[NR_LINK_KINDS];
	char path[];
};

/**
 * struct stall_metrics - the counters of catch; all zeroes at first
 * @cgroups: the time that each has lost
 * @nr_stalls: by the kind of their root, whether or not they have had entries
 * @nr_open: the stalls that are going on
 * @watched: the time that the counters are of
 */
struct stall_metrics {
	struct stalled_cgroup *cgroups;
	__u64 nr_stalls[NR_LINK_KINDS];
	__u64 nr_open;
	__u64 watched;
};

void stall_metrics_add(struct stall_metrics *metrics, const struct profile *piece);
void stall_metrics_mark_shown(struct stall_metrics *metrics);
void stall_metrics_free(struct stall_metrics *metrics);

#endif /* LOCKSTAT_METRICS_H */
