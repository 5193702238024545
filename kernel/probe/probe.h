/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the sources call for waits and releases. Safe in any context.
 * @from is the frame of the hooked code, where a search for the lock's caller starts.
 */
#ifndef LOCKCON_PROBE_PROBE_H
#define LOCKCON_PROBE_PROBE_H

#include <linux/lockcon.h>

#include "core/wait.h"
#include "lib/unwind/frame.h"

bool lockcon_probe_begin(const struct lockcon_frame *from, unsigned long lock,
			 enum lockcon_type type, unsigned int flags);
void lockcon_probe_end(const struct lockcon_frame *from, unsigned long lock, unsigned int flags);
void lockcon_probe_call(const struct lockcon_frame *from, unsigned long lock,
			enum lockcon_type type, unsigned int flags, u8 hook);
void lockcon_probe_exit(const struct lockcon_frame *from, u32 hooks);
void lockcon_probe_release(const struct lockcon_frame *from, unsigned long lock,
			   enum lockcon_type type);

#endif /* LOCKCON_PROBE_PROBE_H */
