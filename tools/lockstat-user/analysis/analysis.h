/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_ANALYSIS_H
#define LOCKSTAT_ANALYSIS_H

#include "model/profile.h"

/**
 * struct analysis - which rows are wanted of a profile's samples
 * @is_live: the rows belong to the profile's present interval; else each to that of its wait
 * @in_flight: also the waits that the latest look has found
 * @has_stopped: the module has given rows for those of them that it tracks
 * @by_waiter: the holders' rows are to say who waited, which the exact ones do not
 * @activity: also the rest of the watched tasks' time, and their use of disks
 * @slices: also the slices, of which there are no more than samples and visited instants
 * @worst: how many of the longest waits get rows, of each bucket; see struct worst
 * @worst_keys: what tells those buckets apart
 */
struct analysis {
	bool is_live;
	bool in_flight;
	bool has_stopped;
	bool by_waiter;
	bool activity;
	bool slices;
	size_t worst;
	__u32 worst_keys;
};

void analyse(struct profile *profile, const struct analysis *analysis);
void analyse_window(struct profile *profile, struct analysis analysis, __u64 from, __u64 until);
void analyse_without_chains(struct profile *profile);
void analyse_budget(struct profile *profile);
void analyse_look(struct profile *profile);

#endif /* LOCKSTAT_ANALYSIS_H */
