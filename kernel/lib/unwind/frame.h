/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_UNWIND_FRAME_H
#define LOCKCON_UNWIND_FRAME_H

#include <linux/instruction_pointer.h>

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

/* How many frames of probes, tracers and locking code may lie between a probe and the caller. */
#define LOCKCON_STACK_SLACK	32

#endif /* LOCKCON_UNWIND_FRAME_H */
