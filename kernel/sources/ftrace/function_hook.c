// SPDX-License-Identifier: GPL-2.0
/*
 * Puts an ftrace callback on the lock or unlock functions. They all share one
 * ftrace_ops, since each ops costs a Tasks-RCU grace period to detach; a perfect
 * hash then tells which type of lock a call was for.
 */
#include <linux/hash.h>
#include <linux/rcuwait.h>
#include <linux/rwsem.h>
#include <linux/slab.h>

#include "sources/ftrace/function_hook.h"
#include "sources/ftrace/lock_functions.h"
#include "sources/source.h"

#ifdef LOCKCON_FUNCTION_HOOKS

/* Weak references, which the loader leaves NULL where there is no such function. */
#define DECLARE(name, type, rt_type) address_of_##name[] __asm__(#name) __weak,
extern const char LOCKCON_LOCK_FUNCTIONS(DECLARE) LOCKCON_UNLOCK_FUNCTIONS(DECLARE)
	end_of_declarations[];

#define TYPE(type, rt_type) \
	(IS_ENABLED(CONFIG_PREEMPT_RT) ? LOCKCON_TYPE_##rt_type : LOCKCON_TYPE_##type)
#define LOCK(name, type, rt_type) \
	{ address_of_##name, TYPE(type, rt_type), LOCKCON_HOOK_LOCKS },
#define UNLOCK(name, type, rt_type) \
	{ address_of_##name, TYPE(type, rt_type), LOCKCON_HOOK_UNLOCKS },

/* Not const, or arm64's compiler loads those addresses in a way that modules may not. */
static struct function {
	const void *address;
	enum lockcon_type type;
	unsigned int group;
} functions[] __ro_after_init = {
	LOCKCON_LOCK_FUNCTIONS(LOCK)
	LOCKCON_UNLOCK_FUNCTIONS(UNLOCK)
	{ rcuwait_wake_up, LOCKCON_TYPE_PCPU_SEM_R, LOCKCON_HOOK_RCUWAIT },
	{ down_read_trylock, TYPE(RWSEM_R, RWLOCK_RT_R), LOCKCON_HOOK_TRYLOCK },
};

/* ftrace's call is a function's first instruction, or follows a landing pad or a move. */
#define CALL_SITE_STEP	4
#define CALL_SITE_MAX	8

#define HASH_TRIES	10000

static bool is_chosen(const struct function *function, unsigned int which)
{
	return function->address && function->group & which &&
	       !(which & LOCKCON_HOOK_PAIRED && lockcon_unlocks_inline(function->type));
}

#define for_each_chosen(function, which)						\
	for (function = functions; function < functions + ARRAY_SIZE(functions); function++) \
		if (is_chosen(function, which))

static bool try_multiplier(struct lockcon_function_hook *hook, unsigned int which, u32 multiplier)
{
	const struct function *function;
	unsigned int offset;

	hook->multiplier = multiplier;
	memset(hook->infos, LOCKCON_NR_TYPES, sizeof(hook->infos));

	for_each_chosen(function, which) {
		u8 info = function->type;

		if (function->group == LOCKCON_HOOK_TRYLOCK)
			info |= LOCKCON_INFO_TRYLOCK;
		else if (function->group != LOCKCON_HOOK_LOCKS)
			info |= LOCKCON_INFO_UNLOCK;
		if (function->group == LOCKCON_HOOK_RCUWAIT)
			info |= LOCKCON_INFO_RCUWAIT;
		for (offset = 0; offset <= CALL_SITE_MAX; offset += CALL_SITE_STEP) {
			unsigned long ip = (unsigned long)function->address + offset;
			u8 *cell = lockcon_function_info(hook, ip);

			if (*cell != LOCKCON_NR_TYPES && *cell != info)
				return false;
			*cell = info;
		}
	}
	return true;
}

static bool find_perfect_hash(struct lockcon_function_hook *hook, unsigned int which)
{
	u32 i;

	for (i = 0; i < HASH_TRIES; i++)
		if (try_multiplier(hook, which, GOLDEN_RATIO_32 * (2 * i + 1)))
			return true;
	return false;
}

/* These return the types that the filter covers, or -ENOMEM. */
static int set_filter_at_once(struct lockcon_function_hook *hook, unsigned int which)
{
	unsigned long *addresses = kcalloc(ARRAY_SIZE(functions), sizeof(*addresses), GFP_KERNEL);
	const struct function *function;
	unsigned int nr = 0;
	int types = 0, err;

	if (!addresses)
		return -ENOMEM;
	for_each_chosen(function, which) {
		addresses[nr++] = (unsigned long)function->address;
		types |= BIT(function->type);
	}
	err = nr ? ftrace_set_filter_ips(&hook->ops, addresses, nr, 0, 0) : 0;
	kfree(addresses);
	if (err)
		return err == -ENOMEM ? err : 0;
	return types;
}

/* For a kernel that will not trace them all. Each call copies the whole filter. */
static int set_filter_one_by_one(struct lockcon_function_hook *hook, unsigned int which)
{
	const struct function *function;
	int types = 0;

	for_each_chosen(function, which) {
		int err = ftrace_set_filter_ip(&hook->ops, (unsigned long)function->address, 0, 0);

		if (err == -ENOMEM)
			return err;
		if (!err)
			types |= BIT(function->type);
	}
	return types;
}

void lockcon_ftrace_ops_init(struct ftrace_ops *ops, ftrace_func_t callback)
{
	/* PERMANENT, or kernel.ftrace_enabled=0 would stop the count unnoticed. */
	*ops = (struct ftrace_ops){ .func = callback, .flags = FTRACE_OPS_FL_PERMANENT };
	if (!IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS))
		ops->flags |= FTRACE_OPS_FL_SAVE_REGS;
}

/* Fails with ENETDOWN while kernel.ftrace_enabled is 0. ftrace's EBUSY would mislead. */
int lockcon_ftrace_register(struct ftrace_ops *ops)
{
	int err = register_ftrace_function(ops);

	return err == -EBUSY ? -ENETDOWN : err;
}

static struct ftrace_ops *ops_of[LOCKCON_NR_SOURCES] __ro_after_init;

/**
 * lockcon_function_hook_init - get a hook ready, at load
 * @source: the source that it serves
 * @hook: which
 * @callback: what to call
 * @which: LOCKCON_HOOK_* flags
 *
 * Return: the types of lock that it covers, a bit for each, or -ENOMEM. If there are none
 * it must not be registered: with an empty filter, it would be on every function.
 */
int lockcon_function_hook_init(enum lockcon_source source, struct lockcon_function_hook *hook,
			       ftrace_func_t callback, unsigned int which)
{
	ops_of[source] = &hook->ops;
	lockcon_ftrace_ops_init(&hook->ops, callback);
	if (!find_perfect_hash(hook, which))
		return 0;

	return set_filter_at_once(hook, which) ?: set_filter_one_by_one(hook, which);
}

void lockcon_function_hook_exit(enum lockcon_source source)
{
	ftrace_free_filter(ops_of[source]);
}

int lockcon_function_hook_attach(enum lockcon_source source)
{
	return lockcon_ftrace_register(ops_of[source]);
}

void lockcon_function_hook_detach(enum lockcon_source source)
{
	unregister_ftrace_function(ops_of[source]);
}

#endif
