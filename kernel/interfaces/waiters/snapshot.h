/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_WAITERS_SNAPSHOT_H
#define LOCKCON_INTERFACES_WAITERS_SNAPSHOT_H

#include "interfaces/dev/output.h"

struct lockcon_objects;
struct lockcon_recording;

int lockcon_waiters_list(struct lockcon_output *out, bool stalled, struct lockcon_objects *objects,
			 const struct lockcon_recording *rec);

#endif /* LOCKCON_INTERFACES_WAITERS_SNAPSHOT_H */
