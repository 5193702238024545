/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_DEV_SESSION_H
#define LOCKCON_INTERFACES_DEV_SESSION_H

#include <linux/mutex.h>
#include <linux/wait.h>

#include "core/loss.h"
#include "sinks/recording/running.h"

/**
 * struct lockcon_session - one open file of /dev/lockcon
 * @mutex: protects all of the below; the probes read @rec under RCU
 * @state: a session records once
 * @rec: its recording, from SESSION_STARTED on
 * @sources: the sources that the recording wants, available or not
 * @switched_off: those that were switched off for some of the recording's time
 * @hidden: the reader gets handles in place of kernel addresses
 * @has_depot: the session holds a reference to the depot
 * @objects: NULL until a recording or a list of waiters needs them
 * @losses_at_start: the machine's loss counters when the recording started
 * @losses_at_stop: and when it stopped
 * @next_table: the table that the pass over the rows has reached
 * @pass_ended: the pass has ended, but no fetch has returned 0 to say so
 * @readers: those that poll() a watch; has its own lock
 */
struct lockcon_session {
	struct mutex mutex;	/* held throughout each ioctl */
	enum { SESSION_NEW, SESSION_STARTED, SESSION_STOPPED } state;
	struct lockcon_recording rec;
	unsigned long sources;
	unsigned long switched_off;
	bool hidden;
	bool has_depot;
	struct lockcon_objects *objects;
	struct lockcon_losses losses_at_start;
	struct lockcon_losses losses_at_stop;
	unsigned int next_table;
	bool pass_ended;
	wait_queue_head_t readers;
};

struct lockcon_session *lockcon_session_new(void);
void lockcon_session_free(struct lockcon_session *session);

/* The caller of these holds the mutex. */
bool lockcon_session_is_watch(const struct lockcon_session *session);
int lockcon_session_need_depot(struct lockcon_session *session);
int lockcon_session_need_objects(struct lockcon_session *session);
int lockcon_session_start(struct lockcon_session *session, const struct lockcon_start *start);
int lockcon_session_stop(struct lockcon_session *session);
int lockcon_session_forget(struct lockcon_session *session);
int lockcon_session_status(struct lockcon_session *session, struct lockcon_status __user *arg);

#endif /* LOCKCON_INTERFACES_DEV_SESSION_H */
