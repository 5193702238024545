// SPDX-License-Identifier: GPL-2.0
/* Walks the current stack with x86's unwinder, starting from a probe's caller. */
#include <linux/sched.h>
#include <asm/unwind.h>

#include "lib/unwind/frame_class.h"
#include "lib/unwind/unwind.h"

#ifdef CONFIG_UNWINDER_FRAME_POINTER

/*
 * At a function's entry there is no frame pointer to it yet, so unwinding from here would pass
 * over its caller. If @from's return address has been replaced by a tracer's trampoline, show
 * that one word to the unwinder as a frame, and get the true address back.
 */
static struct lockcon_frame behind_trampoline(const struct lockcon_frame *from)
{
	struct lockcon_frame frame = *from;
	struct unwind_state state;
	struct pt_regs regs;

	if (likely(lockcon_class_of(from->ip) != LOCKCON_CLASS_TRAMPOLINE))
		return frame;

	regs = (struct pt_regs){ .ip = from->ip, .sp = from->sp - 2 * sizeof(long) };
	regs.bp = regs.sp;
	regs.cs = __KERNEL_CS;
	unwind_start(&state, current, &regs, NULL);
	if (!unwind_done(&state) && !state.regs && state.ip)
		frame.ip = state.ip;
	return frame;
}

#else

static __always_inline struct lockcon_frame behind_trampoline(const struct lockcon_frame *from)
{
	return *from;
}

#endif

/*
 * Starts @state at the frame after @from, past the probe's own frames. Only the
 * unwinder knows what a trampoline stands in for, so then it starts from here.
 */
static __always_inline void start_after(struct unwind_state *state, struct pt_regs *regs,
					const struct lockcon_frame *from)
{
	unsigned int i;

	if (likely(lockcon_class_of(from->ip) != LOCKCON_CLASS_TRAMPOLINE)) {
		*regs = (struct pt_regs){ .ip = from->ip, .sp = from->sp, .bp = from->bp };
		regs->cs = __KERNEL_CS;
		unwind_start(state, current, regs, NULL);
		return;
	}

	unwind_start(state, current, NULL, NULL);
	for (i = 0; i < LOCKCON_STACK_SLACK && !unwind_done(state); i++) {
		if (!lockcon_is_caller(state->ip))
			break;
		unwind_next_frame(state);
	}
}

/* False if the stack ends first. */
static bool skip_locking_code(struct unwind_state *state)
{
	unsigned int i;

	for (i = 0; i < LOCKCON_STACK_SLACK && !unwind_done(state); i++) {
		if (lockcon_is_caller(state->ip))
			return true;
		unwind_next_frame(state);
	}
	return false;
}

struct lockcon_frame lockcon_unwind_to_caller(const struct lockcon_frame *from)
{
	const struct lockcon_frame first = behind_trampoline(from);
	struct unwind_state state;
	struct pt_regs regs;

	if (lockcon_is_caller(first.ip))
		return first;
	start_after(&state, &regs, &first);
	if (!skip_locking_code(&state))
		return (struct lockcon_frame){};

	return (struct lockcon_frame){
		.ip = state.ip,
#ifdef CONFIG_UNWINDER_ORC
		.sp = state.sp,
#else
		.sp = (unsigned long)(state.bp + 2),
#endif
	};
}

unsigned int lockcon_unwind_callers(const struct lockcon_frame *from, unsigned long *ips,
				    unsigned int depth)
{
	const struct lockcon_frame first = behind_trampoline(from);
	struct unwind_state state;
	struct pt_regs regs;
	unsigned int nr = 0;

	start_after(&state, &regs, &first);
	if (lockcon_is_caller(first.ip))
		ips[nr++] = first.ip;
	else if (!skip_locking_code(&state))
		return 0;

	/* Below a system call, the last frame is the user's. */
	while (nr < depth && !unwind_done(&state) && state.ip >= TASK_SIZE_MAX) {
		ips[nr++] = state.ip;
		if (nr < depth)
			unwind_next_frame(&state);
	}
	return nr;
}
