/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_RECORDER_H
#define LOCKSTAT_RECORDER_H

#include "analysis/estimates.h"
#include "run/details.h"
#include "symbols/disks.h"

/**
 * struct recorder - fills a profile from a running recording
 * @session: the recording
 * @details: its objects and user stacks
 * @profile: where its rows and samples go
 * @has_samples: it takes samples
 * @estimates: for the user stacks that the unwinder misses
 * @nr_links_named: how many links name_links() has seen
 * @disks: their counters at the start, or later in a watch
 * @machine: its times at the start
 * @nr_polls: so far
 * @estimates_due: when @estimates are next to be settled, on the module's clock
 * @look_due: likewise the next look at the waits in flight
 * @nr_settled: how many user stacks had been unwound when the rows were last merged
 *
 * A call that fails says why and returns -1.
 */
struct recorder {
	struct session *session;
	struct details *details;
	struct profile *profile;
	bool has_samples;
	struct estimates estimates;
	__u32 nr_links_named;
	struct disk_counters disks;
	struct budget machine;
	unsigned int nr_polls;
	__u64 estimates_due;
	__u64 look_due;
	__u64 nr_settled;
};

int recorder_start(struct recorder *recorder, struct details *details, struct profile *profile,
		   const struct lockcon_config *config);
int recorder_period_ms(const struct recorder *recorder);
int recorder_poll(struct recorder *recorder);
int recorder_drain(struct recorder *recorder);
int recorder_drain_samples(struct recorder *recorder);
int recorder_look(struct recorder *recorder);
void recorder_name_links(struct recorder *recorder);
void recorder_time_disks(struct recorder *recorder, bool is_recent);
int recorder_stop(struct recorder *recorder);
void recorder_free(struct recorder *recorder);

#endif /* LOCKSTAT_RECORDER_H */
