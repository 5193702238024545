/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_SAMPLER_INSTANTS_H
#define LOCKCON_SINKS_SAMPLER_INSTANTS_H

#include "sinks/sampler/cpus.h"

void lockcon_instants_init(void);
void lockcon_instants_start(void);
void lockcon_instants_stop(void);
void lockcon_instants_rouse(void);
bool lockcon_instant_publish(u64 due);

/* For a probe that has read the clock, before it notes a wait's start or end, or a release. */
static __always_inline void lockcon_instants_catch_up(u64 now)
{
	u64 due = READ_ONCE(lockcon_instants.next);

	if (unlikely(now >= due))
		lockcon_instant_publish(due);
}

#endif /* LOCKCON_SINKS_SAMPLER_INSTANTS_H */
