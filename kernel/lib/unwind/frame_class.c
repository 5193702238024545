// SPDX-License-Identifier: GPL-2.0
/*
 * Classifies a return address by the name of its function.
 *
 * How many frames lie between a probe and the lock's caller depends on the lock, the
 * compiler and who else is tracing, so no fixed number can be skipped. Nor would a section
 * do: .sched.text holds users of locks too, and not all of the locking code.
 */
#include <linux/string.h>

#include "lib/naming/symbol.h"
#include "lib/unwind/frame_class.h"

/* Each name also matches with leading underscores, or a suffix: "down" matches "__down_read". */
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

/* What an indirect or a static call goes through. In 7.x, kallsyms gives the first an alias. */
static const char * const thunk_names[] = { "x86_indirect", "pi___x86_indirect", "SCT" };

#define EVICTED_BITS	9
/* The most frames from a sleeper's innermost one to the first frame of the locking code. */
#define SLEEP_FRAMES	8

unsigned long lockcon_frame_classes[1 << LOCKCON_CLASS_BITS];

/* The victim cache. Without it, two busy addresses with one hash would miss on every call. */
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

bool lockcon_is_locking_function(const struct lockcon_ksym *sym)
{
	return str_has_prefix(sym->name, "lock_hook_") ||
	       (!sym->in_module && is_among(sym->name, locking_names, ARRAY_SIZE(locking_names)));
}

bool lockcon_is_trampoline(const struct lockcon_ksym *sym)
{
	/* With a program on a function's exit, a trampoline is what calls that function. */
	return str_has_prefix(sym->name, "bpf_trampoline_") ||
	       (!sym->in_module &&
		is_among(sym->name, trampoline_names, ARRAY_SIZE(trampoline_names)));
}

static noinline enum lockcon_frame_class classify(unsigned long ip)
{
	struct lockcon_ksym sym;

	if (!lockcon_symbol_find(ip, &sym))
		return LOCKCON_CLASS_CALLER;
	if (str_has_prefix(sym.name, "lock_hook_"))
		return LOCKCON_CLASS_LOCKING;
	if (lockcon_is_trampoline(&sym))
		return LOCKCON_CLASS_TRAMPOLINE;
	if (sym.in_module)
		return sym.offset == 1 ? LOCKCON_CLASS_ENTRY : LOCKCON_CLASS_CALLER;
	/* The call may have been the last instruction of the function before. */
	if (!sym.offset && !lockcon_symbol_find(ip - 1, &sym))
		return LOCKCON_CLASS_CALLER;
	if (is_among(sym.name, locking_names, ARRAY_SIZE(locking_names)))
		return LOCKCON_CLASS_LOCKING;
	return sym.offset == 1 && !is_among(sym.name, thunk_names, ARRAY_SIZE(thunk_names)) ?
	       LOCKCON_CLASS_ENTRY : LOCKCON_CLASS_CALLER;
}

static unsigned long *evicted_at(unsigned long entry)
{
	return evicted + hash_long(entry >> LOCKCON_CLASS_SHIFT, EVICTED_BITS);
}

/*
 * Evicts the entry @old in favour of one for @ip, and returns the new entry. Each entry
 * includes its address, so a race can lose an entry but never make a wrong one.
 */
unsigned long lockcon_class_miss(unsigned long old, unsigned long ip)
{
	unsigned long entry = READ_ONCE(*evicted_at(ip << LOCKCON_CLASS_SHIFT));

	if (!lockcon_class_matches(entry, ip))
		entry = ip << LOCKCON_CLASS_SHIFT | classify(ip);
	WRITE_ONCE(*evicted_at(old), old);
	WRITE_ONCE(*lockcon_class_entry(ip), entry);
	return entry;
}

/*
 * For the stack of a task that sleeps: how many frames there are up to the end of the locking
 * code, or 0 if the task is not in that. A tracer's trampoline may be among those frames, but
 * is no sign of a lock by itself.
 */
unsigned int lockcon_locking_frames(const unsigned long *ips, unsigned int nr)
{
	unsigned int end = 0, i;

	for (i = 0; i < nr && (end ? i == end : i < SLEEP_FRAMES); i++)
		if (end ? !lockcon_is_caller(ips[i]) : lockcon_is_locking_code(ips[i]))
			end = i + 1;
	return end;
}
