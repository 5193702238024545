/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_SAMPLER_SAMPLER_H
#define LOCKCON_SINKS_SAMPLER_SAMPLER_H

#include "sinks/recording/running.h"

/* For the scheduler's source: before its probes are attached, and after they are detached. */
int lockcon_sampler_init(void);
void lockcon_sampler_exit(void);

/* For a recording that has a stream, and holds that source. */
void lockcon_sampler_join(const struct lockcon_recording *rec);

#endif /* LOCKCON_SINKS_SAMPLER_SAMPLER_H */
