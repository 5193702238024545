/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_SAMPLER_USER_H
#define LOCKCON_SINKS_SAMPLER_USER_H

#include "lib/user/user_stacks.h"
#include "sinks/stream/stream.h"

void lockcon_user_init(void);
void lockcon_user_exit(void);
bool lockcon_wants_user_stack(const struct lockcon_recording *rec, struct task_struct *task,
			      enum lockcon_party party, u64 length, u64 now);
void lockcon_user_stack_after_switch(struct task_struct *next, enum lockcon_party party, u64 began);
void lockcon_user_stack_of_sleeper(struct task_struct *task, enum lockcon_party party, u64 began);
u32 lockcon_user_stack_of_runner(const struct lockcon_recording *rec);

#endif /* LOCKCON_SINKS_SAMPLER_USER_H */
