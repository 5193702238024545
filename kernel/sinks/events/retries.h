/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_EVENTS_RETRIES_H
#define LOCKCON_SINKS_EVENTS_RETRIES_H

#include "lib/unwind/frame.h"

/* For the probe path, in a task. @from is the caller of rtnl_trylock(), or of __rtnl_unlock(). */
void lockcon_sample_try(bool fails, const struct lockcon_frame *from);
void lockcon_sample_rtnl_release(const struct lockcon_frame *from);

#endif /* LOCKCON_SINKS_EVENTS_RETRIES_H */
