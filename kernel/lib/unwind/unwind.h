/* SPDX-License-Identifier: GPL-2.0 */
/* Walks the current stack. Each architecture links one of the unwind_*.c files. */
#ifndef LOCKCON_UNWIND_UNWIND_H
#define LOCKCON_UNWIND_UNWIND_H

#include "lib/unwind/frame.h"

/* The first frame outside the locking code, from @from on; its ip is 0 if none is found. */
struct lockcon_frame lockcon_unwind_to_caller(const struct lockcon_frame *from);

/*
 * Puts up to @depth return addresses in @ips, starting with that frame's, and returns how
 * many. @ips needs room for @depth + LOCKCON_STACK_SLACK addresses.
 */
unsigned int lockcon_unwind_callers(const struct lockcon_frame *from, unsigned long *ips,
				    unsigned int depth);

#endif /* LOCKCON_UNWIND_UNWIND_H */
