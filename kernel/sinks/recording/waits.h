/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_RECORDING_WAITS_H
#define LOCKCON_SINKS_RECORDING_WAITS_H

#include "lib/unwind/frame.h"
#include "sinks/recording/running.h"

void lockcon_recording_keep_in_flight(struct lockcon_recording *rec);

/* For the probe path. */
void lockcon_recordings_prepare(struct lockcon_wait *wait, const struct lockcon_frame *from);
void lockcon_recordings_add_wait(struct lockcon_wait *wait, u64 now,
				 const struct lockcon_frame *from);

#endif /* LOCKCON_SINKS_RECORDING_WAITS_H */
