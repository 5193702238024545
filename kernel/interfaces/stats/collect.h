/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_STATS_COLLECT_H
#define LOCKCON_INTERFACES_STATS_COLLECT_H

#include "core/loss.h"
#include "interfaces/stats/totals.h"

/* The same waits twice: by lock, and by task and type. */
struct lockcon_stats_group {
	struct lockcon_totals locks;
	struct lockcon_totals tasks;
};

/**
 * struct lockcon_stats - the always-on counters
 * @lock: of waits for locks
 * @grace: of waits for grace periods
 * @losses_before: the losses that came before @since
 * @since: when they were last zero
 * @sources: those that feed them now
 * @measured: those that have fed them at some time after @since
 * @enabled: they are counting
 * @acquires: they include acquisitions
 */
struct lockcon_stats {
	struct lockcon_stats_group lock;
	struct lockcon_stats_group grace;
	struct lockcon_losses losses_before;
	u64 since;
	unsigned long sources;
	unsigned long measured;
	bool enabled;
	bool acquires;
};

const struct lockcon_stats *lockcon_stats_lock(void);
void lockcon_stats_unlock(void);

int lockcon_stats_configure(bool on, unsigned long sources, bool with_acquires);
void lockcon_stats_reset(void);

int lockcon_stats_init(void);
void lockcon_stats_exit(void);

#endif /* LOCKCON_INTERFACES_STATS_COLLECT_H */
