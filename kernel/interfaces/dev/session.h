/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_RUN_H
#define LOCKCON_RUN_H

#include <linux/mutex.h>

#include "core/loss.h"
#include "sinks/recording/recording.h"

struct lockcon_run {
	struct mutex mutex;	/* for all of the below */
	enum { RUN_NEW, RUN_STARTED, RUN_STOPPED } state;
	struct lockcon_recording rec;
	unsigned long sources;	/* those that it wants, available or not */
	unsigned long deaf;	/* those that were switched off for some of its time */
	bool veiled;
	bool has_depot;
	struct lockcon_losses losses_at_start, losses_at_stop;
	bool at_holds;		/* the pass has reached that table */
	bool pass_ended;	/* but read() has yet to say so */
};

struct lockcon_run *lockcon_run_new(void);
void lockcon_run_free(struct lockcon_run *run);

/* The caller of these holds the mutex. */
int lockcon_run_start(struct lockcon_run *run, const struct lockcon_config __user *arg);
int lockcon_run_stop(struct lockcon_run *run);
int lockcon_run_status(struct lockcon_run *run, struct lockcon_status __user *arg);
long lockcon_run_journal(struct lockcon_run *run, const struct lockcon_array __user *arg);
long lockcon_run_waiters(struct lockcon_run *run, const struct lockcon_array __user *arg);
ssize_t lockcon_run_read(struct lockcon_run *run, char __user *buf, size_t size);

#endif /* LOCKCON_RUN_H */
