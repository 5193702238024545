/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_LIVE_H
#define LOCKSTAT_LIVE_H

#include "analysis/analysis.h"
#include "cli/options.h"
#include "run/recorder.h"
#include "symbols/lock_names.h"
#include "workers/workload.h"

/**
 * struct live - a run on this machine, from its options to a named profile
 * @options: the target, the filter, the command and the interval
 * @profile: what is being filled
 * @session: the device
 * @details: once the run has started
 * @workload: what ends the run
 * @recorder: once it has started
 * @analysis: which rows to make of the samples
 * @namer: for the locks of the profile
 * @cgroups_before: of -G, as the run started
 * @over: the workload has ended
 *
 * A call that fails says why, and returns the status to exit with.
 */
struct live {
	const struct options *options;
	struct profile *profile;
	struct session session;
	struct details details;
	struct workload workload;
	struct recorder recorder;
	struct analysis analysis;
	struct namer namer;
	struct cgroup_activity cgroups_before;
	bool over;
};

int live_open(struct live *live, const struct options *options, struct profile *profile);
int live_list_waiters(struct live *live);
int live_start(struct live *live, struct lockcon_config config, struct analysis analysis);
int live_start_watch(struct live *live);
bool live_cgroups_stayed_empty(const struct live *live);
int live_poll(struct live *live, int timeout_ms);
bool live_end_interval(struct live *live, struct query *query);
void live_analyse(struct live *live, bool in_flight);
int live_stop(struct live *live, int status);
int live_run(struct live *live, struct lockcon_config config, struct analysis analysis);
int live_close(struct live *live, bool with_names);

#endif /* LOCKSTAT_LIVE_H */
