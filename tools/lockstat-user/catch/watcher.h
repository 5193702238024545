/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_WATCHER_H
#define LOCKSTAT_WATCHER_H

#include "catch/incidents.h"
#include "run/recorder.h"
#include "symbols/lock_names.h"

/**
 * struct watcher - reads a watch into incidents. Times are on CLOCK_MONOTONIC.
 * @recorder: has the session, and a profile with the latest samples and no rows
 * @namer: for the locks
 * @incidents: the stalls that are open
 * @next_read: the device is not read before this time
 * @recheck: when another look is due, or 0
 * @fetch: when the samples are to be fetched, unless they have been since
 * @needed_from: unless it is 0, the samples from this time on are kept
 * @forget: when the module's names are to be let go of, or 0
 *
 * A call that fails says why and returns -1.
 */
struct watcher {
	struct recorder *recorder;
	struct namer *namer;
	struct incidents incidents;
	__u64 next_read;
	__u64 recheck;
	__u64 fetch;
	__u64 needed_from;
	__u64 forget;
};

void watcher_start(struct watcher *watcher);
void watcher_name_locks(struct watcher *watcher);
int watcher_read(struct watcher *watcher);
int watcher_tick(struct watcher *watcher);
bool watcher_is_full(const struct watcher *watcher);
int watcher_empty(struct watcher *watcher);

#endif /* LOCKSTAT_WATCHER_H */
