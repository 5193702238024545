/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel functions in which waits happen unreported, and the ways to hook them. */
#ifndef LOCKCON_SOURCES_SLOWPATHS_SLOWPATHS_H
#define LOCKCON_SOURCES_SLOWPATHS_SLOWPATHS_H

#include <linux/kprobes.h>

#include "sources/kprobe_frame.h"
#include "sources/slowpath_rules.h"
#include "sources/source.h"

/**
 * struct lockcon_hook - a function, each call of which is one wait
 * @function: its name
 * @source: the source that it belongs to
 * @type: of the wait
 * @flags: any that the wait begins with, besides lockcon_slowpath_flags()
 * @calls: how many calls a return probe has room for at once; 0 for one in each context
 */
struct lockcon_hook {
	const char *function;
	enum lockcon_source source;
	enum lockcon_type type;
	unsigned int flags;
	unsigned int calls;
};

#define LOCKCON_NR_HOOKS	23

extern const struct lockcon_hook lockcon_hooks[LOCKCON_NR_HOOKS];

/**
 * struct lockcon_hook_method - one way to see where those calls begin and end
 * @init: gets ready for @source. Returns the types of wait that it will see, a bit
 *	for each; 0 if it cannot serve @source on this kernel; or -ENOMEM.
 * @exit: undoes @init, whatever that returned
 * @attach: as in struct lockcon_source_ops
 * @detach: likewise
 * @missed: returns how many calls the method has not been told of; optional
 * @uses_kprobes: the method stops working when kprobes are switched off
 */
struct lockcon_hook_method {
	int (*init)(enum lockcon_source source);
	void (*exit)(enum lockcon_source source);
	int (*attach)(enum lockcon_source source);
	void (*detach)(enum lockcon_source source);
	u64 (*missed)(void);
	bool uses_kprobes;
};

extern const struct lockcon_hook_method lockcon_rwsem_spin;
extern const struct lockcon_hook_method lockcon_exit_probes;
extern const struct lockcon_hook_method lockcon_return_probes;

#ifdef CONFIG_KPROBES

int lockcon_hooks_register(enum lockcon_source source, int (*fn)(const struct lockcon_hook *hook));
unsigned long lockcon_hook_address(struct kprobe *entry);

static inline unsigned int lockcon_hook_flags(const struct lockcon_hook *hook)
{
	return hook->flags | lockcon_slowpath_flags(hook->type);
}

/*
 * Whether a call to a spinlock's slow path is sure to queue, and so to come to the tracepoint.
 * @value is its second argument, the lock word that the fast path has found. A word that has only
 * the pending bit is read again. x86's virt_spin_lock() has no queue, but neither does it ever set
 * more than the locked byte.
 */
static __always_inline bool lockcon_will_queue(u32 value)
{
	return value & ~_Q_LOCKED_MASK && value != _Q_PENDING_VAL;
}

/* What a call to @hook's function, which is at @address, waits for; 0 to pass the call over. */
static inline unsigned long lockcon_hook_lock(const struct lockcon_hook *hook,
					      unsigned long address, struct pt_regs *regs)
{
	if (hook->type == LOCKCON_TYPE_SPINLOCK ?
	    lockcon_will_queue(regs_get_kernel_argument(regs, 1)) :
	    lockcon_reaches_tracepoint(hook->type))
		return 0;
	return hook->type == LOCKCON_TYPE_RCU ? address : regs_get_kernel_argument(regs, 0);
}

#endif
#endif /* LOCKCON_SOURCES_SLOWPATHS_SLOWPATHS_H */
