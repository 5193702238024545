// SPDX-License-Identifier: GPL-2.0
/*
 * Finds who asked for a lock, which is the first function outside the locking and RCU code, and the
 * callers of that function. With ORC, the usual frames are stepped over without the unwinder.
 */
#include <linux/bitfield.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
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
	return !unwind_done(state) && !state->error && !state->regs && state->sp > frame->sp &&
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

static noinline unsigned long shape_of(struct lockcon_frame frame)
{
	struct unwind_state state;

	/* If it can do without bp, then the size is the same on every call. */
	if (unwind_one(&state, &frame, NO_BP))
		return (state.sp - frame.sp) |
		       FIELD_PREP(SAVED_BP, find_saved_bp(&state, state.sp - frame.sp));
	if (unwind_one(&state, &frame, frame.bp) && state.sp == frame.bp + 2 * sizeof(long))
		return (state.sp - frame.sp) | FIELD_PREP(SAVED_BP, 1) | FRAMED;
	return UNFIT;
}

/* @top is the end of the stack, or 0 if that is not known. */
static __always_inline bool step(struct lockcon_frame *frame, unsigned long shape,
				 unsigned long top)
{
	unsigned long end = frame->sp + (shape & SIZE_MASK), saved = FIELD_GET(SAVED_BP, shape);
	const unsigned long *pushed;

	if (shape & FRAMED) {
		/* A wrong bp must not lead off the stack. */
		if (top ? frame->bp < frame->sp || frame->bp > top :
			  frame->bp + 2 * sizeof(long) - end + SLOP > 2 * SLOP)
			return false;
		end = frame->bp + 2 * sizeof(long);
	}
	if (top && end > top)
		return false;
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
			WRITE_ONCE(*lockcon_class_entry(frame->ip),
				   frame->ip << LOCKCON_CLASS_SHIFT | shape_of(*frame) | known);
			break;
		}
		if ((known & ~(FRAMED | SIZE_MASK | SAVED_BP)) != LOCKCON_CLASS_LOCKING ||
		    !step(frame, known, 0))
			break;
	}
	return false;
}

/* The shapes of the frames outside the locking code, in entries like those of the class cache. */
static unsigned long shapes[1 << LOCKCON_CLASS_BITS];

/* Other code is about to take over some addresses, or is free to. */
static int forget_shapes(struct notifier_block *block, unsigned long action, void *module)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(shapes); i++)
		WRITE_ONCE(shapes[i], 0);
	return NOTIFY_DONE;
}

static noinline unsigned long learn_shape(struct lockcon_frame frame, unsigned long *entry)
{
	unsigned long ip = frame.ip, shape = UNFIT;

	/* A call that never returns may be the last instruction of its function. */
	frame.ip--;
	if (lockcon_class_of(ip) != LOCKCON_CLASS_TRAMPOLINE)
		shape = shape_of(frame);
	WRITE_ONCE(*entry, ip << LOCKCON_CLASS_SHIFT | shape);
	return shape;
}

/* Returns 0 unless every frame from @frame on has a fixed shape, and is on the task's own stack. */
static unsigned int step_to_top(struct lockcon_frame frame, unsigned long *ips, unsigned int depth)
{
	unsigned long top = (unsigned long)task_pt_regs(current), shape, *entry;
	unsigned int nr = 0;

	if (frame.sp < (unsigned long)task_stack_page(current))
		return 0;
	while (frame.sp <= top && frame.ip >= TASK_SIZE_MAX) {
		ips[nr++] = frame.ip;
		/* The entry code makes its call with the stack pointer at the user's registers. */
		if (nr >= depth || frame.sp == top)
			return nr;
		entry = &shapes[hash_32(frame.ip, LOCKCON_CLASS_BITS)];
		shape = READ_ONCE(*entry) ^ frame.ip << LOCKCON_CLASS_SHIFT;
		if (unlikely(shape >> LOCKCON_CLASS_SHIFT))
			shape = learn_shape(frame, entry);
		if (shape & UNFIT || !step(&frame, shape, top))
			break;
	}
	return 0;
}

#else

static int forget_shapes(struct notifier_block *block, unsigned long action, void *module)
{
	return NOTIFY_DONE;
}

static unsigned int step_to_top(struct lockcon_frame frame, unsigned long *ips, unsigned int depth)
{
	return 0;
}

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

/* As lockcon_unwind_callers(). */
unsigned int lockcon_callers(const struct lockcon_frame *from, unsigned long *ips,
			     unsigned int depth)
{
	struct lockcon_frame frame = *from;

	return (step_to_caller(&frame) ? step_to_top(frame, ips, depth) : 0) ?:
	       lockcon_unwind_callers(from, ips, depth);
}

static struct notifier_block modules = { .notifier_call = forget_shapes };

int __init lockcon_callers_init(void)
{
	return register_module_notifier(&modules);
}

void lockcon_callers_exit(void)
{
	unregister_module_notifier(&modules);
}
