/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_OWNER_TAKER_H
#define LOCKCON_OWNER_TAKER_H

#include "core/wait.h"

struct pid_namespace;
struct task_struct;

void lockcon_takers_trust(bool trust);

/* For the probe path. */
void lockcon_taker_note(const struct lockcon_wait *wait);
bool lockcon_taker_find(unsigned long lock, struct pid_namespace *ns, struct lockcon_key2 *key,
			struct task_struct **task);

#endif /* LOCKCON_OWNER_TAKER_H */
