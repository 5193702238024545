// SPDX-License-Identifier: GPL-2.0
/*
 * Finds who asked for a lock: the first function outside the locking code.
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

#define MAX_LOCKING_FRAMES	16
#define VERDICT_BITS		12

/* Each also covers its name with underscores before it, or with _more after. */
static const char * const locking_names[] = {
	"traceiter_contention",
	"raw_spin_lock", "raw_read_lock", "raw_write_lock", "do_raw",
	"queued", "native_queued", "pv_queued", "resilient_queued",
	"mutex", "ww_mutex", "osq",
	"down", "up", "downgrade_write", "rwsem",
	"percpu_down", "percpu_up", "percpu_rwsem",
	"rt_mutex", "ww_rt_mutex", "rt_spin", "rt_read", "rt_write", "rtlock", "rwbase",
	"task_blocks_on_rt_mutex", "try_to_take_rt_mutex", "mark_wakeup_next_waiter",
	"remove_waiter",
};

/*
 * An address shifted left by one, and its verdict. Modules hold no locking code,
 * so an entry stays true when another module takes over the address.
 */
static unsigned long verdicts[1 << VERDICT_BITS];

static noinline bool has_locking_name(unsigned long ip)
{
	struct lockcon_ksym sym;
	const char *name;
	unsigned int i;

	if (!lockcon_symbol_find(ip - 1, &sym) || sym.in_module)
		return false;

	name = sym.name + strspn(sym.name, "_");
	for (i = 0; i < ARRAY_SIZE(locking_names); i++) {
		size_t len = str_has_prefix(name, locking_names[i]);

		/* The compiler's clones of a function have a suffix with a dot. */
		if (len && (!name[len] || name[len] == '_' || name[len] == '.'))
			return true;
	}
	return false;
}

static bool in_locking_code(unsigned long ip)
{
	unsigned long *cached = &verdicts[hash_long(ip, VERDICT_BITS)];
	unsigned long verdict = READ_ONCE(*cached);

	if (unlikely((verdict & ~1UL) != ip << 1)) {
		verdict = ip << 1 | has_locking_name(ip);
		WRITE_ONCE(*cached, verdict);
	}
	return verdict & 1;
}

#ifdef CONFIG_X86

/* Starts at @from, past the probe's own frames, and stops as soon as it can. */
static struct lockcon_frame unwind_to_caller(const struct lockcon_frame *from)
{
	struct pt_regs regs = { .ip = from->ip, .sp = from->sp, .bp = from->bp };
	struct unwind_state state;
	unsigned int i;

	regs.cs = __KERNEL_CS;
	unwind_start(&state, current, &regs, NULL);
	for (i = 0; i < MAX_LOCKING_FRAMES && !unwind_done(&state); i++) {
		if (!in_locking_code(state.ip))
			return (struct lockcon_frame){
				.ip = state.ip,
#ifdef CONFIG_UNWINDER_ORC
				.sp = state.sp,
#else
				.sp = (unsigned long)(state.bp + 2),
#endif
			};
		unwind_next_frame(&state);
	}
	return (struct lockcon_frame){};
}

#else

static struct lockcon_frame unwind_to_caller(const struct lockcon_frame *from)
{
	unsigned long ips[2 * MAX_LOCKING_FRAMES];
	unsigned int nr = stack_trace_save(ips, ARRAY_SIZE(ips), 0), i = 0;

	while (i < nr && ips[i] != from->ip)
		i++;
	while (i < nr && in_locking_code(ips[i]))
		i++;
	return (struct lockcon_frame){ .ip = i < nr ? ips[i] : 0 };
}

#endif

/* The first frame outside the locking code, from @from on; its ip is 0 if none is found. */
struct lockcon_frame lockcon_caller(const struct lockcon_frame *from)
{
	return in_locking_code(from->ip) ? unwind_to_caller(from) : *from;
}
