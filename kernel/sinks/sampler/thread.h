/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_SAMPLER_THREAD_H
#define LOCKCON_SINKS_SAMPLER_THREAD_H

#include "lib/store/tasks.h"
#include "sinks/stream/stream.h"

u64 lockcon_notice_due(const struct lockcon_recording *rec, const struct lockcon_task *entry);
int lockcon_thread_start(void);
void lockcon_thread_stop(void);
void lockcon_thread_wake(void);

#endif /* LOCKCON_SINKS_SAMPLER_THREAD_H */
