/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_DEV_FETCH_H
#define LOCKCON_INTERFACES_DEV_FETCH_H

#include "interfaces/dev/session.h"

/* The caller holds the session's mutex. */
long lockcon_fetch(struct lockcon_session *session, const struct lockcon_fetch *fetch);

#endif /* LOCKCON_INTERFACES_DEV_FETCH_H */
