/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_SAMPLER_CENSUS_H
#define LOCKCON_SINKS_SAMPLER_CENSUS_H

#include "lib/store/tasks.h"
#include "sinks/recording/running.h"

/* For a recording that has a stream: once it is running, and just before it stops. They sleep. */
void lockcon_census_start(const struct lockcon_recording *rec);
void lockcon_census_stop(const struct lockcon_recording *rec);

/* These need preemption off. */
struct lockcon_task *lockcon_census_enrol(struct task_struct *task);
void lockcon_census_exit(struct lockcon_task *entry);

#endif /* LOCKCON_SINKS_SAMPLER_CENSUS_H */
