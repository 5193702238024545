/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_OWN_FRAMES_H
#define LOCKSTAT_OWN_FRAMES_H

#include "model/user_stacks.h"

size_t own_frames(const struct user_stack *stack, struct user_frame *frames, size_t max);

#endif /* LOCKSTAT_OWN_FRAMES_H */
