/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_DEV_SESSION_H
#define LOCKCON_INTERFACES_DEV_SESSION_H

#include <linux/mutex.h>

#include "core/loss.h"
#include "sinks/recording/running.h"

struct lockcon_session {
	struct mutex mutex;	/* for all of the below */
	enum { SESSION_NEW, SESSION_STARTED, SESSION_STOPPED } state;
	struct lockcon_recording rec;
	unsigned long sources;	/* those that it wants, available or not */
	unsigned long switched_off;	/* those that were switched off for some of its time */
	bool hidden;
	bool has_depot;
	struct lockcon_losses losses_at_start, losses_at_stop;
	bool at_holds;		/* the pass has reached that table */
	bool pass_ended;	/* but read() has yet to say so */
};

struct lockcon_session *lockcon_session_new(void);
void lockcon_session_free(struct lockcon_session *session);

/* The caller of these holds the mutex. */
int lockcon_session_start(struct lockcon_session *session, const struct lockcon_config __user *arg);
int lockcon_session_stop(struct lockcon_session *session);
int lockcon_session_status(struct lockcon_session *session, struct lockcon_status __user *arg);
long lockcon_session_journal(struct lockcon_session *session,
			     const struct lockcon_array __user *arg);
long lockcon_session_waiters(struct lockcon_session *session,
			     const struct lockcon_array __user *arg);
ssize_t lockcon_session_read(struct lockcon_session *session, char __user *buf, size_t size);

#endif /* LOCKCON_INTERFACES_DEV_SESSION_H */
