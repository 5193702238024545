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
#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/stacktrace.h>
#include <linux/string.h>
#ifdef CONFIG_X86
#include <asm/unwind.h>
#endif

#include "caller.h"
#include "symbol.h"

#define VERDICT_BITS	12

/* Each also covers its name with underscores before it, or with _more after. */
static const char * const locking_names[] = {
	"traceiter_contention",
	"raw_spin_lock", "raw_spin_rq", "raw_read_lock", "raw_write_lock", "do_raw",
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

enum verdict { CALLER, LOCKING, TRAMPOLINE };

/*
 * An address shifted left by two, and its verdict. Modules hold no locking code,
 * so an entry stays true when another module takes over the address.
 */
static unsigned long verdicts[1 << VERDICT_BITS];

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

static noinline enum verdict judge(unsigned long ip)
{
	struct lockcon_ksym sym;

	if (!lockcon_symbol_find(ip, &sym) || sym.in_module)
		return CALLER;
	if (is_among(sym.name, trampoline_names, ARRAY_SIZE(trampoline_names)))
		return TRAMPOLINE;
	/* The call may have been the last instruction of the function before. */
	if (!sym.offset && !lockcon_symbol_find(ip - 1, &sym))
		return CALLER;
	return is_among(sym.name, locking_names, ARRAY_SIZE(locking_names)) ? LOCKING : CALLER;
}

static enum verdict verdict_on(unsigned long ip)
{
	unsigned long *cached = &verdicts[hash_long(ip, VERDICT_BITS)];
	unsigned long verdict = READ_ONCE(*cached);

	if (unlikely((verdict & ~3UL) != ip << 2)) {
		verdict = ip << 2 | judge(ip);
		WRITE_ONCE(*cached, verdict);
	}
	return verdict & 3;
}

#ifdef CONFIG_X86

/*
 * Starts @state at the frame after @from, past the probe's own frames. Only the
 * unwinder knows what a trampoline stands in for, so then it starts from here.
 */
static __always_inline void start_after(struct unwind_state *state, struct pt_regs *regs,
					const struct lockcon_frame *from)
{
	unsigned int i;

	if (likely(verdict_on(from->ip) != TRAMPOLINE)) {
		*regs = (struct pt_regs){ .ip = from->ip, .sp = from->sp, .bp = from->bp };
		regs->cs = __KERNEL_CS;
		unwind_start(state, current, regs, NULL);
		return;
	}

	unwind_start(state, current, NULL, NULL);
	for (i = 0; i < LOCKCON_STACK_SLACK && !unwind_done(state); i++) {
		if (verdict_on(state->ip) != CALLER)
			break;
		unwind_next_frame(state);
	}
}

/* False if the stack ends first. */
static bool skip_locking_code(struct unwind_state *state)
{
	unsigned int i;

	for (i = 0; i < LOCKCON_STACK_SLACK && !unwind_done(state); i++) {
		if (verdict_on(state->ip) == CALLER)
			return true;
		unwind_next_frame(state);
	}
	return false;
}

static struct lockcon_frame unwind_to_caller(const struct lockcon_frame *from)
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
	struct unwind_state state;
	struct pt_regs regs;
	unsigned int nr = 0;

	start_after(&state, &regs, from);
	if (verdict_on(from->ip) == CALLER)
		ips[nr++] = from->ip;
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

#else

unsigned int lockcon_callers(const struct lockcon_frame *from, unsigned long *ips,
			     unsigned int depth)
{
	unsigned int nr = stack_trace_save(ips, depth + LOCKCON_STACK_SLACK, 0), i = 0;

	while (i < nr && ips[i] != from->ip && verdict_on(ips[i]) == CALLER)
		i++;
	while (i < nr && verdict_on(ips[i]) != CALLER)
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
	return verdict_on(from->ip) == CALLER ? *from : unwind_to_caller(from);
}
