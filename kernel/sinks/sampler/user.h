/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_SAMPLER_USER_H
#define LOCKCON_SINKS_SAMPLER_USER_H

#include "sinks/stream/stream.h"

void lockcon_user_init(void);
void lockcon_user_exit(void);
void lockcon_user_stack_after_switch(const struct task_struct *next, u64 began);
void lockcon_user_stack_of_sleeper(struct task_struct *task, u64 began);

#endif /* LOCKCON_SINKS_SAMPLER_USER_H */
