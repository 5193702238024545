// SPDX-License-Identifier: GPL-2.0
/*
 * Finds who asked for a lock: the first function outside the locking and
 * RCU code.
 *
 * How many frames lie between a probe and that function depends on the lock,
 * the compiler and who else is tracing, so each frame is judged by its name. No
 * section would do: .sched.text holds users of locks too, and not all of the
 * locking code. Looking up a name is slow, so the verdicts are cached.
 */
#include <linux/bitfield.h>
#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/stacktrace.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#ifdef CONFIG_X86
#include <asm/text-patching.h>
#include <asm/unwind.h>
#endif

#include "lib/naming/symbol.h"
#include "lib/unwind/caller.h"

#define SLEEP_FRAMES	7	/* at most, from the scheduler to the first of the locking code */

/* Each also covers its name with underscores before it, or with _more after. */
static const char * const locking_names[] = {
	"trace_contention", "do_trace_contention", "traceiter_contention",
	"raw_spin_lock", "raw_spin_rq", "raw_read_lock", "raw_write_lock", "do_raw",
	"raw_spin_unlock", "raw_read_unlock", "raw_write_unlock", "rcuwait_wake_up",
	"queued", "native_queued", "pv_queued", "resilient_queued",
	"mutex", "ww_mutex", "osq",
	"down", "up", "downgrade_write", "rwsem",
	"percpu_down", "percpu_up", "percpu_rwsem",
	"rt_mutex", "ww_rt_mutex", "rt_spin", "rt_read", "rt_write", "rtlock", "rwbase",
	"task_blocks_on_rt_mutex", "try_to_take_rt_mutex", "mark_wakeup_next_waiter",
	"remove_waiter",
	"synchronize_rcu", "synchronize_srcu", "synchronize_net", "cond_synchronize_rcu",
	"rcu_barrier", "srcu_barrier", "kvfree_rcu_barrier", "rcu_sync_enter",
};

/* Where a function returns to while its return is probed or traced. */
static const char * const trampoline_names[] = {
	"arch_rethook_trampoline", "kretprobe_trampoline", "return_to_handler",
};

/* What an indirect or a static call goes through. */
static const char * const thunk_names[] = { "x86_indirect", "SCT" };

/* An ENTRY is one byte into a function, where no call can return to. */
enum lockcon_frame_class { CALLER, LOCKING, TRAMPOLINE, ENTRY };

#define LOCKCON_CLASS_MASK	GENMASK(1, 0)

#define EVICTED_BITS	9

unsigned long lockcon_frame_classes[1 << LOCKCON_CLASS_BITS];

/* Without these, two busy addresses with one hash would be looked up on every call. */
static unsigned long evicted[1 << EVICTED_BITS];

static bool is_among(const char *name, const char * const *names, unsigned int nr)
{
	name += strspn(name, "_");
	while (nr--) {
		size_t len = str_has_prefix(name, names[nr]);

		/* The compiler's clones of a function have a suffix with a dot. */
		if (len && (!name[len] || name[len] == '_' || name[len] == '.'))
			return true;
	}
	return false;
}

static noinline enum lockcon_frame_class classify(unsigned long ip)
{
	struct lockcon_ksym sym;

	if (!lockcon_symbol_find(ip, &sym))
		return CALLER;
	if (str_has_prefix(sym.name, "lock_hook_"))
		return LOCKING;
	/* With a program on a function's exit, a trampoline is what calls that function. */
	if (str_has_prefix(sym.name, "bpf_trampoline_"))
		return TRAMPOLINE;
	if (sym.in_module)
		return sym.offset == 1 ? ENTRY : CALLER;
	if (is_among(sym.name, trampoline_names, ARRAY_SIZE(trampoline_names)))
		return TRAMPOLINE;
	/* The call may have been the last instruction of the function before. */
	if (!sym.offset && !lockcon_symbol_find(ip - 1, &sym))
		return CALLER;
	if (is_among(sym.name, locking_names, ARRAY_SIZE(locking_names)))
		return LOCKING;
	return sym.offset == 1 && !is_among(sym.name, thunk_names, ARRAY_SIZE(thunk_names)) ?
	       ENTRY : CALLER;
}

static bool is_about(unsigned long entry, unsigned long ip)
{
	return !((entry ^ ip << LOCKCON_CLASS_SHIFT) >> LOCKCON_CLASS_SHIFT);
}

static unsigned long *evicted_at(unsigned long entry)
{
	return evicted + hash_long(entry >> LOCKCON_CLASS_SHIFT, EVICTED_BITS);
}

/* Gives @ip the place of the entry @old. Each entry names its address, so races only lose one. */
static noinline unsigned long replace(unsigned long old, unsigned long ip)
{
	unsigned long entry = READ_ONCE(*evicted_at(ip << LOCKCON_CLASS_SHIFT));

	if (!is_about(entry, ip))
		entry = ip << LOCKCON_CLASS_SHIFT | classify(ip);
	WRITE_ONCE(*evicted_at(old), old);
	WRITE_ONCE(*lockcon_class_entry(ip), entry);
	return entry;
}

static enum lockcon_frame_class lockcon_class_of(unsigned long ip)
{
	unsigned long entry = READ_ONCE(*lockcon_class_entry(ip));

	if (unlikely(!is_about(entry, ip)))
		entry = replace(entry, ip);
	return entry & LOCKCON_CLASS_MASK;
}

#ifdef CONFIG_UNWINDER_ORC

/*
 * The unwinder takes 300 instructions to look up a frame's shape, and the locking code has
 * few frames. So beside LOCKING, the cache has what the unwinder found the first time.
 */
#define FRAMED		BIT(2)		/* it ends at bp, so its size may be off by SLOP */
#define SIZE_MASK	GENMASK(10, 3)	/* in bytes */
#define SAVED_BP	GENMASK(13, 11)	/* words from the return address, if bp is saved */
#define UNFIT		BIT(14)		/* only the unwinder will do */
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
		   frame.ip << LOCKCON_CLASS_SHIFT | shape | LOCKING);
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

		if (known == CALLER)
			return true;
		if (unlikely(known == LOCKING)) {
			measure_frame(*frame);
			break;
		}
		if ((known & ~(FRAMED | SIZE_MASK | SAVED_BP)) != LOCKING || !step(frame, known))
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

	if (likely(lockcon_class_of(from->ip) != TRAMPOLINE))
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

#ifdef CONFIG_X86

/*
 * Starts @state at the frame after @from, past the probe's own frames. Only the
 * unwinder knows what a trampoline stands in for, so then it starts from here.
 */
static __always_inline void start_after(struct unwind_state *state, struct pt_regs *regs,
					const struct lockcon_frame *from)
{
	unsigned int i;

	if (likely(lockcon_class_of(from->ip) != TRAMPOLINE)) {
		*regs = (struct pt_regs){ .ip = from->ip, .sp = from->sp, .bp = from->bp };
		regs->cs = __KERNEL_CS;
		unwind_start(state, current, regs, NULL);
		return;
	}

	unwind_start(state, current, NULL, NULL);
	for (i = 0; i < LOCKCON_STACK_SLACK && !unwind_done(state); i++) {
		if (lockcon_class_of(state->ip) != CALLER)
			break;
		unwind_next_frame(state);
	}
}

/* False if the stack ends first. */
static bool skip_locking_code(struct unwind_state *state)
{
	unsigned int i;

	for (i = 0; i < LOCKCON_STACK_SLACK && !unwind_done(state); i++) {
		if (lockcon_class_of(state->ip) == CALLER)
			return true;
		unwind_next_frame(state);
	}
	return false;
}

static noinline struct lockcon_frame unwind_to_caller(const struct lockcon_frame *from)
{
	struct unwind_state state;
	struct pt_regs regs;

	start_after(&state, &regs, from);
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

/* Puts up to @depth return addresses in @ips, from the caller's on, and says how many. */
unsigned int lockcon_callers(const struct lockcon_frame *from, unsigned long *ips,
			     unsigned int depth)
{
	const struct lockcon_frame first = behind_trampoline(from);
	struct unwind_state state;
	struct pt_regs regs;
	unsigned int nr = 0;

	start_after(&state, &regs, &first);
	if (lockcon_class_of(first.ip) == CALLER)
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

/*
 * A function that ends by jumping to an unlock leaves no frame, but the call to
 * it lies just before the return address @ip. Returns an address that stands for
 * that function, or 0 if the call was to the locking code itself.
 */
unsigned long lockcon_tail_caller(unsigned long ip)
{
	struct { u8 opcode; s32 distance; } __packed call;

	if (!ip || copy_from_kernel_nofault(&call, (void *)ip - sizeof(call), sizeof(call)) ||
	    call.opcode != CALL_INSN_OPCODE)
		return 0;
	ip += call.distance + 1;
	return lockcon_class_of(ip) == ENTRY ? ip : 0;
}

#else

unsigned long lockcon_tail_caller(unsigned long ip)
{
	return 0;
}

unsigned int lockcon_callers(const struct lockcon_frame *from, unsigned long *ips,
			     unsigned int depth)
{
	unsigned int nr = stack_trace_save(ips, depth + LOCKCON_STACK_SLACK, 0), i = 0;

	while (i < nr && ips[i] != from->ip && lockcon_class_of(ips[i]) == CALLER)
		i++;
	while (i < nr && lockcon_class_of(ips[i]) != CALLER)
		i++;

	nr = min(nr - i, depth);
	memmove(ips, ips + i, nr * sizeof(*ips));
	return nr;
}

static struct lockcon_frame unwind_to_caller(const struct lockcon_frame *from)
{
	unsigned long ips[1 + LOCKCON_STACK_SLACK];

	return (struct lockcon_frame){ .ip = lockcon_callers(from, ips, 1) ? ips[0] : 0 };
}

#endif

/* The first frame outside the locking code, from @from on; its ip is 0 if none is found. */
struct lockcon_frame lockcon_caller(const struct lockcon_frame *from)
{
	struct lockcon_frame frame = *from;

	if (likely(step_to_caller(&frame)))
		return frame;
	frame = behind_trampoline(from);
	return lockcon_class_of(frame.ip) == CALLER ? frame : unwind_to_caller(&frame);
}

bool lockcon_is_locking_code(unsigned long ip)
{
	return lockcon_class_of(ip) == LOCKING;
}

bool lockcon_is_caller(unsigned long ip)
{
	return lockcon_class_of(ip) == CALLER;
}
