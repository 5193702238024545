/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a key that take more than a wait to compute. These need RCU, or preemption off. */
#ifndef LOCKCON_SINKS_RECORDING_DETAILS_H
#define LOCKCON_SINKS_RECORDING_DETAILS_H

#include "sinks/recording/running.h"

void lockcon_detail_task(const struct lockcon_recording *rec, u32 keys, struct lockcon_key2 *key,
			 struct task_struct *task);
void lockcon_detail_wait(const struct lockcon_recording *rec, struct lockcon_key2 *key,
			 const struct lockcon_wait *wait);

#endif /* LOCKCON_SINKS_RECORDING_DETAILS_H */
