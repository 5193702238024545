/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_DEV_RELEASE1_H
#define LOCKCON_INTERFACES_DEV_RELEASE1_H

#include "interfaces/dev/session.h"

/* The caller holds the session's mutex. */
long lockcon_release1_start(struct lockcon_session *session, void __user *arg);
long lockcon_release1_journal(struct lockcon_session *session, void __user *arg);
long lockcon_release1_waiters(struct lockcon_session *session, void __user *arg);
ssize_t lockcon_release1_read(struct lockcon_session *session, char __user *buf, size_t size);

#endif /* LOCKCON_INTERFACES_DEV_RELEASE1_H */
