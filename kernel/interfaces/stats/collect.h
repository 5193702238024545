/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_MONITOR_H
#define LOCKCON_MONITOR_H

#include "core/loss.h"
#include "interfaces/stats/totals.h"

/* The same waits twice: by lock, and by task and type. */
struct lockcon_books {
	struct lockcon_ledger locks;
	struct lockcon_ledger tasks;
};

/**
 * struct lockcon_totals - the always-on counters
 * @lock: of waits for locks
 * @grace: of waits for grace periods
 * @losses_before: the losses that came before @since
 * @since: when they were last zero
 * @sources: those that feed them now
 * @enabled: they are counting
 * @acquires: they include acquisitions
 */
struct lockcon_totals {
	struct lockcon_books lock;
	struct lockcon_books grace;
	struct lockcon_losses losses_before;
	u64 since;
	unsigned long sources;
	bool enabled;
	bool acquires;
};

const struct lockcon_totals *lockcon_monitor_lock(void);
void lockcon_monitor_unlock(void);

int lockcon_monitor_init(void);
void lockcon_monitor_exit(void);

#endif /* LOCKCON_MONITOR_H */
