// SPDX-License-Identifier: GPL-2.0
/* Recovers the function that has left no frame, because it tail-called an unlock. */
#ifdef CONFIG_X86
#include <asm/text-patching.h>
#endif

#include "lib/objects/peek.h"
#include "lib/unwind/frame_class.h"
#include "lib/unwind/tail_call.h"

#ifdef CONFIG_X86

/*
 * A function that ends by jumping to an unlock leaves no frame, but the call to
 * it lies just before the return address @ip. Returns an address that stands for
 * that function, or 0 if the call was to the locking code itself.
 */
unsigned long lockcon_tail_caller(unsigned long ip)
{
	struct { u8 before[3], opcode; s32 distance; } call;

	if (!ip ||
	    !lockcon_peek_bytes(&call, (void *)ip - sizeof(call), sizeof(call)) ||
	    call.opcode != CALL_INSN_OPCODE)
		return 0;
	ip += call.distance + 1;
	return lockcon_class_of(ip) == LOCKCON_CLASS_ENTRY ? ip : 0;
}

#else

unsigned long lockcon_tail_caller(unsigned long ip)
{
	return 0;
}

#endif
