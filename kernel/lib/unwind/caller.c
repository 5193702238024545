// SPDX-License-Identifier: GPL-2.0
/*
 * Finds who asked for a lock: the first function outside the locking and RCU code.
 * With ORC, the usual frames are stepped over without the unwinder.
 */
#include <linux/bitfield.h>
#include <linux/sched.h>
#ifdef CONFIG_UNWINDER_ORC
#include <asm/unwind.h>
#endif

#include "lib/unwind/caller.h"
#include "lib/unwind/frame_class.h"
#include "lib/unwind/unwind.h"

#ifdef CONFIG_UNWINDER_ORC

/*
 * The unwinder takes 300 instructions to look up the shape of a frame, and the locking code
 * has few different frames. So the class cache keeps each shape, in these bits of its entry.
 */
#define FRAMED		BIT(2)		/* the frame ends at bp; its size may be off by SLOP */
#define SIZE_MASK	GENMASK(10, 3)	/* the frame's size in bytes */
#define SAVED_BP	GENMASK(13, 11)	/* words from the return address to the saved bp, or 0 */
#define UNFIT		BIT(14)		/* the frame has no fixed shape: use the unwinder */
#define SLOP		64
#define BP_LOST		FIELD_MAX(SAVED_BP)
#define NO_BP		0xdeadbeefdeadbeefUL

static bool unwind_one(struct unwind_state *state, const struct lockcon_frame *frame,
		       unsigned long bp)
{
	struct pt_regs regs = { .ip = frame->ip, .sp = frame->sp, .bp = bp };

	regs.cs = __KERNEL_CS;
	unwind_start(state, current, &regs, NULL);
	return !unwind_done(state) && !state->regs && state->sp > frame->sp &&
	       !((state->sp - frame->sp) & ~SIZE_MASK) &&
	       on_stack(&state->stack_info, (void *)frame->sp, state->sp - frame->sp);
}

/* Which of the registers that were pushed in the frame below @state was bp. */
static unsigned long find_saved_bp(const struct unwind_state *state, unsigned long size)
{
	const unsigned long *pushed = (unsigned long *)state->sp - 1;
	unsigned long found = 0, i;

	if (state->bp == NO_BP)
		return 0;
	for (i = 1; i < min(BP_LOST, size / sizeof(long)); i++)
		if (READ_ONCE_NOCHECK(pushed[-i]) == state->bp)
			found = found ? BP_LOST : i;
	return found ?: BP_LOST;
}

static noinline void measure_frame(struct lockcon_frame frame)
{
	struct unwind_state state;
	unsigned long shape = UNFIT;

	/* If it can do without bp, then the size is the same on every call. */
	if (unwind_one(&state, &frame, NO_BP))
		shape = (state.sp - frame.sp) |
			FIELD_PREP(SAVED_BP, find_saved_bp(&state, state.sp - frame.sp));
	else if (unwind_one(&state, &frame, frame.bp) && state.sp == frame.bp + 2 * sizeof(long))
		shape = (state.sp - frame.sp) | FIELD_PREP(SAVED_BP, 1) | FRAMED;
	WRITE_ONCE(*lockcon_class_entry(frame.ip),
		   frame.ip << LOCKCON_CLASS_SHIFT | shape | LOCKCON_CLASS_LOCKING);
}

static __always_inline bool step(struct lockcon_frame *frame, unsigned long shape)
{
	unsigned long end = frame->sp + (shape & SIZE_MASK), saved = FIELD_GET(SAVED_BP, shape);
	const unsigned long *pushed;

	if (shape & FRAMED) {
		/* A wrong bp must not lead off the stack. */
		if (frame->bp + 2 * sizeof(long) - end + SLOP > 2 * SLOP)
			return false;
		end = frame->bp + 2 * sizeof(long);
	}
	pushed = (unsigned long *)end - 1;
	frame->sp = end;
	frame->ip = READ_ONCE_NOCHECK(*pushed);
	if (saved)
		frame->bp = saved == BP_LOST ? 0 : READ_ONCE_NOCHECK(pushed[-saved]);
	return true;
}

/* False if it comes to a frame that it does not know. */
static __always_inline bool step_to_caller(struct lockcon_frame *frame)
{
	unsigned int i;

	for (i = 0; i < LOCKCON_STACK_SLACK; i++) {
		unsigned long known = READ_ONCE(*lockcon_class_entry(frame->ip)) ^
				      frame->ip << LOCKCON_CLASS_SHIFT;

		if (known == LOCKCON_CLASS_CALLER)
			return true;
		if (unlikely(known == LOCKCON_CLASS_LOCKING)) {
			measure_frame(*frame);
			break;
		}
		if ((known & ~(FRAMED | SIZE_MASK | SAVED_BP)) != LOCKCON_CLASS_LOCKING ||
		    !step(frame, known))
			break;
	}
	return false;
}

#else

static __always_inline bool step_to_caller(struct lockcon_frame *frame)
{
	return lockcon_is_known_caller(frame->ip);
}

#endif

/* The first frame outside the locking code, from @from on; its ip is 0 if none is found. */
struct lockcon_frame lockcon_caller(const struct lockcon_frame *from)
{
	struct lockcon_frame frame = *from;

	if (likely(step_to_caller(&frame)))
		return frame;
	return lockcon_unwind_to_caller(from);
}
