/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between the kernel versions that lockcon runs on. Kbuild probes them, and
 * includes this header ahead of each source file, so that no file can do without it by mistake.
 */
#ifndef LOCKCON_COMPAT_H
#define LOCKCON_COMPAT_H

/* Some headers of Enterprise Linux 9 use BUG_ON() without including this one. */
#include <linux/bug.h>
#include <linux/sched.h>
#include <linux/stacktrace.h>
#ifdef CONFIG_ARM64
#include <asm/pointer_auth.h>
#endif

#ifndef __uninitialized
#define __uninitialized
#endif

/* Before 6.2, a task's perf context points to the PMU that made it. */
#ifdef HAVE_PERF_PMU_CONTEXT
#define LOCKCON_CONTEXT_KEEPS_PMU	false
#define lockcon_context_pmu(ctx)	((struct pmu *)NULL)
#else
#define LOCKCON_CONTEXT_KEEPS_PMU	true
#define lockcon_context_pmu(ctx)	((ctx)->pmu)
#endif

/* Before 6.7, all CPUs take a return probe's instances from one list. */
#ifdef HAVE_KRETPROBE_OBJPOOL
#define LOCKCON_RETURN_HOOKS_SCALE	true
#else
#define LOCKCON_RETURN_HOOKS_SCALE	false
#endif

/* Before 6.10, x86 warns when it unwinds a runnable task that is inside anyone's return probe. */
#ifdef HAVE_RETHOOK_WARNING
#define LOCKCON_MAY_UNWIND_RUNNABLE	(!IS_ENABLED(CONFIG_RETHOOK))
#else
#define LOCKCON_MAY_UNWIND_RUNNABLE	true
#endif

/* Older kernels do not export stack_trace_save_tsk(). Only x86 can do without. */
#ifdef HAVE_STACK_TRACE_SAVE_TSK
#define LOCKCON_HAS_TASK_STACKS		true
#else
#define LOCKCON_HAS_TASK_STACKS		IS_ENABLED(CONFIG_X86)
#endif

static inline unsigned int lockcon_stack_trace_save_tsk(struct task_struct *task,
							unsigned long *ips, unsigned int max)
{
#ifdef HAVE_STACK_TRACE_SAVE_TSK
	return stack_trace_save_tsk(task, ips, max, 0);
#else
	return 0;
#endif
}

#if defined(CONFIG_ARM64) && !defined(ptrauth_strip_kernel_insn_pac)
#define ptrauth_strip_kernel_insn_pac(ip)	ptrauth_strip_insn_pac(ip)
#endif

/* From 6.18, a cgroup over its quota stops each task as it leaves the kernel, and not its queue. */
#if defined(HAVE_TASK_THROTTLE) && defined(CONFIG_CFS_BANDWIDTH)
#define LOCKCON_THROTTLES_QUEUES	false
#define lockcon_task_throttled(task)	((task)->throttled)
#else
#define LOCKCON_THROTTLES_QUEUES	IS_ENABLED(CONFIG_CFS_BANDWIDTH)
#define lockcon_task_throttled(task)	false
#endif

/* Before 7.x, a dentry's place in its inode's list is in a union named d_u. */
#ifdef HAVE_DENTRY_UNION
#define lockcon_d_alias	d_u.d_alias
#else
#define lockcon_d_alias	d_alias
#endif

/* From 6.9, locks and leases share a struct file_lock_core, whose fields have another prefix. */
#ifdef HAVE_FILE_LOCK_CORE
#define lockcon_file_lock	file_lock_core
#define lockcon_fl(field)	flc_##field
#else
#define lockcon_file_lock	file_lock
#define lockcon_fl(field)	fl_##field
#endif

/* hrtimer_setup() has replaced hrtimer_init() in 6.13. */
#ifdef HAVE_HRTIMER_SETUP
#define lockcon_hrtimer_setup	hrtimer_setup
#else
#define lockcon_hrtimer_setup(timer, fn, clock, mode) \
	do { hrtimer_init(timer, clock, mode); (timer)->function = (fn); } while (0)
#endif

#ifndef PF_USER_WORKER
#define PF_USER_WORKER	0
#endif

#ifndef HAVE_FTRACE_REGS_ACCESSORS
#define ftrace_regs_get_argument(fregs, n)	regs_get_kernel_argument(&(fregs)->regs, n)
#define ftrace_regs_get_stack_pointer(fregs)	kernel_stack_pointer(&(fregs)->regs)
#endif

/* On x86, ftrace_regs has always been a pt_regs, under one name or another. */
#ifdef CONFIG_X86
#define lockcon_ftrace_frame_pointer(fregs)	(((struct pt_regs *)(fregs))->bp)
#else
#define lockcon_ftrace_frame_pointer(fregs)	0
#endif

#endif /* LOCKCON_COMPAT_H */
