/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_RECORDING_RECORDING_H
#define LOCKCON_SINKS_RECORDING_RECORDING_H

#include "sinks/recording/running.h"

u32 lockcon_recording_rows(const struct lockcon_config *config);
int lockcon_recording_init(struct lockcon_recording *rec, const struct lockcon_config *config);
void lockcon_recording_free(struct lockcon_recording *rec);
void lockcon_recording_start(struct lockcon_recording *rec);
int lockcon_recording_stop(struct lockcon_recording *rec);

#endif /* LOCKCON_SINKS_RECORDING_RECORDING_H */
