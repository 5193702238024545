/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_RECORDING_HOLDS_H
#define LOCKCON_SINKS_RECORDING_HOLDS_H

#include "core/held_locks.h"

/* For the probe path. */
void lockcon_recordings_add_hold(enum lockcon_context context, unsigned long lock,
				 enum lockcon_type type, const struct lockcon_taken *taken);

#endif /* LOCKCON_SINKS_RECORDING_HOLDS_H */
