/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SESSION_H
#define LOCKSTAT_SESSION_H

#include <stdbool.h>
#include <linux/lockcon.h>

#include "model/profile.h"

/* One recording in the kernel. A call that fails says why and returns -1. */
struct session {
	int fd;
};

int session_open(struct session *session, const char *device);
int session_start(struct session *session, const struct lockcon_config *config);
int session_drain(struct session *session, struct profile *profile);
int session_stop(struct session *session, struct profile *profile);
bool session_symbol(struct session *session, __u64 address, struct lockcon_symbol *symbol);
void session_close(struct session *session);

#endif /* LOCKSTAT_SESSION_H */
