/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_CALLER_H
#define LOCKCON_CALLER_H

#include <linux/instruction_pointer.h>
#include <linux/types.h>

/* A function on the current stack, as it will be when a call returns to it. */
struct lockcon_frame {
	unsigned long ip;
	unsigned long sp;
	unsigned long bp;
};

/* The function that called this one. Only x86 has a use for sp and bp. */
#define LOCKCON_CALLING_FRAME ((struct lockcon_frame){				\
	.ip = _RET_IP_,								\
	.sp = (unsigned long)__builtin_frame_address(0) + 2 * sizeof(long),	\
	.bp = *(unsigned long *)__builtin_frame_address(0),			\
})

/* Frames that lockcon_callers() may need room for, besides those that it is asked for. */
#define LOCKCON_STACK_SLACK	32

struct lockcon_frame lockcon_caller(const struct lockcon_frame *from);
unsigned int lockcon_callers(const struct lockcon_frame *from, unsigned long *ips,
			     unsigned int depth);

#endif /* LOCKCON_CALLER_H */
