/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_RECORDING_HOLDERS_H
#define LOCKCON_SINKS_RECORDING_HOLDERS_H

#include "core/wait.h"
#include "lib/unwind/frame.h"

/* For the probe path. These write to the journals of all the recordings. */
void lockcon_journals_cancel(const struct lockcon_wait *wait);
void lockcon_journals_release(enum lockcon_context context, unsigned long lock,
			      enum lockcon_type type, const struct lockcon_frame *from);
void lockcon_journals_queue(enum lockcon_what what, u64 queue);

#endif /* LOCKCON_SINKS_RECORDING_HOLDERS_H */
