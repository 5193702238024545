/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_UNWIND_CALLER_H
#define LOCKCON_UNWIND_CALLER_H

#include "lib/unwind/frame.h"

struct lockcon_frame lockcon_caller(const struct lockcon_frame *from);
unsigned int lockcon_callers(const struct lockcon_frame *from, unsigned long *ips,
			     unsigned int depth);

int lockcon_callers_init(void);
void lockcon_callers_exit(void);

#endif /* LOCKCON_UNWIND_CALLER_H */
