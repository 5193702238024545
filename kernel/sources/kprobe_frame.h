/* SPDX-License-Identifier: GPL-2.0 */
/* For the sources that put a kprobe on a function's entry. */
#ifndef LOCKCON_SOURCES_KPROBE_FRAME_H
#define LOCKCON_SOURCES_KPROBE_FRAME_H

#include <linux/kprobes.h>

#include "lib/unwind/frame.h"

/* x86 handles a breakpoint as an NMI, which would hide the context of the probed code. */
static inline bool lockcon_kprobe_keeps_context(struct kprobe *registered)
{
	return !IS_ENABLED(CONFIG_X86) || registered->flags & KPROBE_FLAG_FTRACE;
}

/* The caller of the function whose first instruction @regs are at. */
static inline struct lockcon_frame lockcon_caller_at_entry(struct pt_regs *regs)
{
#ifdef CONFIG_X86
	return (struct lockcon_frame){
		.ip = *(unsigned long *)regs->sp,
		.sp = regs->sp + sizeof(long),
		.bp = regs->bp,
	};
#else
	return (struct lockcon_frame){ .ip = procedure_link_pointer(regs) };
#endif
}

#endif /* LOCKCON_SOURCES_KPROBE_FRAME_H */
