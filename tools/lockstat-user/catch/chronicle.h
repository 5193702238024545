/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_CHRONICLE_H
#define LOCKSTAT_CHRONICLE_H

#include "catch/watcher.h"

/**
 * struct chronicle - how far a watch has been turned into history; all zeroes if it is not
 * @from: the start of the next piece, on the module's clock
 * @disks: their counters at about that time
 * @lost_time: that of the profile's struct about, when the latest piece was made
 * @coarse_time: likewise
 */
struct chronicle {
	__u64 from;
	struct disk_counters disks;
	__u64 lost_time;
	__u64 coarse_time;
};

void chronicle_start(struct chronicle *chronicle, struct watcher *watcher);
__u64 chronicle_due(const struct chronicle *chronicle);
bool chronicle_next(struct chronicle *chronicle, struct watcher *watcher, bool at_once,
		    struct profile *piece);
void chronicle_free(struct chronicle *chronicle);

#endif /* LOCKSTAT_CHRONICLE_H */
