/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_STALLS_RELEASES_H
#define LOCKCON_SINKS_STALLS_RELEASES_H

#include "lib/unwind/frame.h"
#include "sinks/recording/running.h"

/* For the probe path. */
void lockcon_brief_release(const struct lockcon_recording *rec, struct lockcon_entry2 *entry,
			   const struct lockcon_frame *from);

#endif /* LOCKCON_SINKS_STALLS_RELEASES_H */
