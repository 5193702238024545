// SPDX-License-Identifier: GPL-2.0
/*
 * The source of acquisitions: an ftrace hook on the lock functions.
 *
 * Every lock on the machine pays for on_call(), so it is kept to a handful of
 * instructions. It calls nothing, which is why it needs no recursion guard and
 * does not care whether RCU is watching. All the functions share one ftrace_ops,
 * since each ops costs a Tasks-RCU grace period to detach; a perfect hash then
 * tells which type of lock a call was for.
 */
#include <linux/hash.h>
#include <linux/semaphore.h>

#include "compat.h"
#include "counters.h"
#include "lock_functions.h"
#include "probe.h"
#include "source.h"
#include "symbol.h"

static u32 hooked_types;

/* The types whose acquisitions this kernel lets us count, a bit for each. */
u32 lockcon_acquires_types(void)
{
	return hooked_types;
}

#if defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) || defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)

/* Weak references, which the loader leaves NULL where there is no such function. */
#define DECLARE(name, type, rt_type) address_of_##name[] __asm__(#name) __weak,
extern const char LOCKCON_LOCK_FUNCTIONS(DECLARE) end_of_declarations[];

#define ENTRY(name, type, rt_type) {					\
	address_of_##name,						\
	IS_ENABLED(CONFIG_PREEMPT_RT) ? LOCKCON_TYPE_##rt_type : LOCKCON_TYPE_##type },

static const struct {
	const void *address;
	enum lockcon_type type;
} functions[] = { LOCKCON_LOCK_FUNCTIONS(ENTRY) };

/* ftrace's call is a function's first instruction, or follows a landing pad or a move. */
#define CALL_SITE_STEP	4
#define CALL_SITE_MAX	8

#define HASH_BITS	11
#define HASH_TRIES	10000

static struct {
	unsigned long inner_start;
	unsigned long inner_size;
	u32 multiplier;
	u8 types[1 << HASH_BITS];
} map __read_mostly;

static __always_inline u8 *type_at(unsigned long ip)
{
	return &map.types[(u32)ip * map.multiplier >> (32 - HASH_BITS)];
}

static noinline void pass_on(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			     struct ftrace_regs *fregs)
{
	struct lockcon_frame caller = {
		.ip = parent_ip,
		.sp = ftrace_regs_get_stack_pointer(fregs) + sizeof(long),
		.bp = lockcon_ftrace_frame_pointer(fregs),
	};

	lockcon_probe_acquire(&caller, ftrace_regs_get_argument(fregs, 0), *type_at(ip));
}

static void on_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	if (unlikely(parent_ip - map.inner_start < map.inner_size))
		return;

	lockcon_count(LOCKCON_COUNTER_ACQUIRES, !in_task(), *type_at(ip), 1);
	if (static_branch_unlikely(&lockcon_acquire_details))
		pass_on(ip, parent_ip, ops, fregs);
}

static struct ftrace_ops hook = {
	.func	= on_call,
	/* PERMANENT, or kernel.ftrace_enabled=0 would stop the count unnoticed. */
	.flags	= FTRACE_OPS_FL_PERMANENT |
		  (IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) ? 0 : FTRACE_OPS_FL_SAVE_REGS),
};

static bool try_multiplier(u32 multiplier)
{
	unsigned int i, offset;

	map.multiplier = multiplier;
	memset(map.types, LOCKCON_NR_TYPES, sizeof(map.types));

	for (i = 0; i < ARRAY_SIZE(functions); i++) {
		if (!functions[i].address)
			continue;
		for (offset = 0; offset <= CALL_SITE_MAX; offset += CALL_SITE_STEP) {
			u8 *type = type_at((unsigned long)functions[i].address + offset);

			if (*type != LOCKCON_NR_TYPES && *type != functions[i].type)
				return false;
			*type = functions[i].type;
		}
	}
	return true;
}

static bool find_perfect_hash(void)
{
	u32 i;

	for (i = 0; i < HASH_TRIES; i++)
		if (try_multiplier(GOLDEN_RATIO_32 * (2 * i + 1)))
			return true;
	return false;
}

/*
 * mutex_lock_io() calls mutex_lock(), and every semaphore operation takes a
 * spinlock. Those calls are part of an acquisition, and not another one. The
 * functions that make them are linked side by side, with only locking code
 * between them, so one comparison rules them all out.
 */
static void find_inner_callers(void)
{
	const void * const callers[] = {
		address_of_mutex_lock_io, down, down_interruptible, down_killable,
		down_timeout, down_trylock, up,
	};
	unsigned long start = ULONG_MAX, end = 0;
	struct lockcon_ksym sym;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(callers); i++) {
		unsigned long address = (unsigned long)callers[i];

		if (address && lockcon_symbol_find(address, &sym)) {
			start = min(start, address);
			end = max(end, address + sym.size);
		}
	}
	map.inner_start = start;
	map.inner_size = end > start ? end - start : 0;
}

static enum lockcon_support acquires_init(enum lockcon_source source)
{
	unsigned int i;

	if (!find_perfect_hash())
		return LOCKCON_UNAVAILABLE;
	find_inner_callers();

	for (i = 0; i < ARRAY_SIZE(functions); i++) {
		unsigned long address = (unsigned long)functions[i].address;

		if (address && !ftrace_set_filter_ip(&hook, address, 0, 0))
			hooked_types |= BIT(functions[i].type);
	}
	/* With an empty filter, the hook would be on every function there is. */
	return hooked_types ? LOCKCON_AVAILABLE : LOCKCON_UNAVAILABLE;
}

static void acquires_exit(enum lockcon_source source)
{
	ftrace_free_filter(&hook);
}

static int acquires_attach(enum lockcon_source source)
{
	return register_ftrace_function(&hook);
}

static void acquires_detach(enum lockcon_source source)
{
	unregister_ftrace_function(&hook);
}

const struct lockcon_source_ops lockcon_acquires_source = {
	.init	= acquires_init,
	.exit	= acquires_exit,
	.attach	= acquires_attach,
	.detach	= acquires_detach,
};

#else

const struct lockcon_source_ops lockcon_acquires_source;

#endif
