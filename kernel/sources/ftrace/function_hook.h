/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SOURCES_FTRACE_FUNCTION_HOOK_H
#define LOCKCON_SOURCES_FTRACE_FUNCTION_HOOK_H

#include <linux/ftrace.h>
#include <linux/lockcon.h>

#include "lib/unwind/frame.h"

#if defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) || defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#define LOCKCON_FUNCTION_HOOKS

#define LOCKCON_INFO_BITS	12
/* A function's info is its type of lock, with this for an unlock. */
#define LOCKCON_INFO_UNLOCK	0x80
/* And this for rcuwait_wake_up(), all that some kernels' percpu-rwsem readers call. */
#define LOCKCON_INFO_RCUWAIT	0x40
/* And this alone for down_read_trylock(). */
#define LOCKCON_INFO_TRYLOCK	0x20

/* Which functions to hook. */
#define LOCKCON_HOOK_LOCKS	BIT(0)
#define LOCKCON_HOOK_UNLOCKS	BIT(1)
#define LOCKCON_HOOK_RCUWAIT	BIT(2)
#define LOCKCON_HOOK_TRYLOCK	BIT(3)
/* Leave out the types that this kernel unlocks inline, where no hook can see. */
#define LOCKCON_HOOK_PAIRED	BIT(4)

/**
 * struct lockcon_function_hook - one ftrace callback on many lock functions
 * @multiplier: of a perfect hash from each function's ftrace call to its info
 * @infos: by that hash; LOCKCON_NR_TYPES where there is no function
 * @ops: registered while the source is attached
 */
struct lockcon_function_hook {
	u32 multiplier;
	u8 infos[1 << LOCKCON_INFO_BITS];
	struct ftrace_ops ops;
};

void lockcon_ftrace_ops_init(struct ftrace_ops *ops, ftrace_func_t callback);
int lockcon_ftrace_register(struct ftrace_ops *ops);
int lockcon_function_hook_init(enum lockcon_source source, struct lockcon_function_hook *hook,
			       ftrace_func_t callback, unsigned int which);

/* For the lockcon_source_ops of a source whose @init calls that. */
void lockcon_function_hook_exit(enum lockcon_source source);
int lockcon_function_hook_attach(enum lockcon_source source);
void lockcon_function_hook_detach(enum lockcon_source source);

static __always_inline u8 *lockcon_function_info(struct lockcon_function_hook *hook,
						 unsigned long ip)
{
	return &hook->infos[(u32)ip * hook->multiplier >> (32 - LOCKCON_INFO_BITS)];
}

static __always_inline struct lockcon_frame lockcon_hooked_caller(unsigned long parent_ip,
								  struct ftrace_regs *fregs)
{
	return (struct lockcon_frame){
		.ip = parent_ip,
		.sp = ftrace_regs_get_stack_pointer(fregs) + sizeof(long),
		.bp = lockcon_ftrace_frame_pointer(fregs),
	};
}

#endif
#endif /* LOCKCON_SOURCES_FTRACE_FUNCTION_HOOK_H */
