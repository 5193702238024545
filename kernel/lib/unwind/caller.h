/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_UNWIND_CALLER_H
#define LOCKCON_UNWIND_CALLER_H

#include <linux/hash.h>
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

#define LOCKCON_CLASS_BITS	12
#define LOCKCON_CLASS_SHIFT	16

/*
 * An address shifted left, and below it what is known of it: 0 for a caller. Other modules
 * hold no locking code, so an entry stays true when one takes over another's address.
 */
extern unsigned long lockcon_frame_classes[1 << LOCKCON_CLASS_BITS];

static __always_inline unsigned long *lockcon_class_entry(unsigned long ip)
{
	return lockcon_frame_classes + hash_32(ip, LOCKCON_CLASS_BITS);
}

/* If so, lockcon_caller() would go no further than @ip. */
static __always_inline bool lockcon_is_known_caller(unsigned long ip)
{
	return READ_ONCE(*lockcon_class_entry(ip)) == ip << LOCKCON_CLASS_SHIFT;
}

struct lockcon_frame lockcon_caller(const struct lockcon_frame *from);
unsigned int lockcon_callers(const struct lockcon_frame *from, unsigned long *ips,
			     unsigned int depth);
unsigned long lockcon_tail_caller(unsigned long ip);
bool lockcon_is_locking_code(unsigned long ip);
bool lockcon_is_caller(unsigned long ip);

#endif /* LOCKCON_UNWIND_CALLER_H */
