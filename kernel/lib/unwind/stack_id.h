/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_UNWIND_STACK_ID_H
#define LOCKCON_UNWIND_STACK_ID_H

#include <linux/types.h>

#include "lib/unwind/frame.h"

int lockcon_stack_ids_get(void);
void lockcon_stack_ids_put(void);

/* For the probe path, between those two calls. */
u32 lockcon_stack_id(const struct lockcon_frame *from, unsigned int depth, unsigned long *caller);
u32 lockcon_unlock_stack_id(const struct lockcon_frame *from, unsigned int depth,
			    unsigned long *caller);

#endif /* LOCKCON_UNWIND_STACK_ID_H */
