/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_ARCHIVE_H
#define LOCKSTAT_ARCHIVE_H

#include "catch/chronicle.h"
#include "query/metrics.h"
#include "workers/keeper.h"

/**
 * struct archive - what catch keeps of all its time: the history and the metrics
 * @watcher: has the samples
 * @keeper: saves the history, if it has one
 * @exporter: writes the metrics. It is another process, since the history's disk may be the stall.
 * @name: of their file, or NULL
 * @chronicle: makes the pieces for both
 * @retry: the watch is not read for those before this time
 * @metrics: so far
 * @told: the errors of @keeper and @exporter, as archive_trouble() last saw them
 */
struct archive {
	struct watcher *watcher;
	struct keeper *keeper;
	struct keeper exporter;
	const char *name;
	struct chronicle chronicle;
	__u64 retry;
	struct stall_metrics metrics;
	int told[2];
};

int archive_open(struct archive *archive, struct watcher *watcher, struct keeper *keeper,
		 const char *metrics);
void archive_start(struct archive *archive);
__u64 archive_due(const struct archive *archive);
bool archive_is_due(const struct archive *archive);
void archive_update(struct archive *archive, bool at_once);
char *archive_trouble(struct archive *archive);
void archive_finish(struct archive *archive);
void archive_close(struct archive *archive);

#endif /* LOCKSTAT_ARCHIVE_H */
