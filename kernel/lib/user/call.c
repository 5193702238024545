// SPDX-License-Identifier: GPL-2.0
/*
 * Says why a task is in the kernel. The user's registers have the number of a system call, but
 * nothing that tells a page fault from another exception or an interrupt. The outermost return
 * addresses on the task's stack do that.
 */
#include <linux/audit.h>
#include <linux/hash.h>
#include <linux/lockcon.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#ifdef CONFIG_X86
#include <asm/trapnr.h>
#endif

#include "lib/naming/symbol.h"
#include "lib/unwind/task_stack.h"
#include "lib/user/call.h"

#define CACHE_BITS	6

/* Each entry is a return address, shifted left, and in bit 0 whether it is a fault handler's. */
static unsigned long entry_points[1 << CACHE_BITS];

static noinline bool handles_faults(unsigned long ip)
{
	static const char * const names[] = { "asm_exc_page_fault", "el0_da", "el0_ia" };
	struct lockcon_ksym sym;

	return lockcon_symbol_find(ip, &sym) &&
	       match_string(names, ARRAY_SIZE(names), sym.name) >= 0;
}

static bool is_in_fault_handler(unsigned long ip)
{
	unsigned long *cached = &entry_points[hash_long(ip, CACHE_BITS)];
	unsigned long entry = READ_ONCE(*cached);

	if (entry >> 1 << 1 != ip << 1) {
		entry = ip << 1 | handles_faults(ip);
		WRITE_ONCE(*cached, entry);
	}
	return entry & 1;
}

#ifdef CONFIG_X86

static bool is_in_page_fault(struct task_struct *task)
{
	struct pt_regs *regs = task_pt_regs(task);

#ifdef CONFIG_X86_FRED
	/* FRED has one entry point for every event, and saves the vector with the registers. */
	if (cpu_feature_enabled(X86_FEATURE_FRED)) {
		struct fred_ss event = data_race(regs->fred_ss);	/* as in read_call() */

		return event.type == EVENT_TYPE_HWEXC && event.vector == X86_TRAP_PF;
	}
#endif
	/* The entry code makes its first call with the stack pointer at the user's registers. */
	return is_in_fault_handler(READ_ONCE_NOCHECK(((unsigned long *)regs)[-1]));
}

#else

#define MAX_FRAMES	128
#define ENTRY_BYTES	256	/* hold the frames of the entry code, down to the fault handler's */

static bool is_in_page_fault(struct task_struct *task)
{
	unsigned long low = (unsigned long)task_stack_page(task), ip;
	unsigned long high = (unsigned long)task_pt_regs(task) - 2 * sizeof(long);
	unsigned long fp = task == current ? (unsigned long)__builtin_frame_address(0) :
					     thread_saved_fp(task);
	unsigned int i;

	for (i = 0; i < MAX_FRAMES && fp >= low && fp <= high && IS_ALIGNED(fp, sizeof(long));
	     i++) {
		const unsigned long *record = (unsigned long *)fp;

		ip = ptrauth_strip_kernel_insn_pac(READ_ONCE_NOCHECK(record[1]));
		if (high - fp < ENTRY_BYTES && is_in_fault_handler(ip))
			return true;
		low = fp + 2 * sizeof(long);
		fp = READ_ONCE_NOCHECK(record[0]);
	}
	return false;
}

#endif

/* The signature is that of lockcon_stack_fn. */
static unsigned int read_call(struct task_struct *task, unsigned long *unused, unsigned int nr)
{
	/* Another task that is runnable may get a CPU, and then any answer is out of date. */
	int number = data_race(syscall_get_nr(task, task_pt_regs(task)));

	if (number < 0)
		return is_in_page_fault(task) ? LOCKCON_CALL_PAGE_FAULT : 0;
	if (number > U16_MAX)
		return 0;
	return number | (data_race(syscall_get_arch(task)) & __AUDIT_ARCH_64BIT ? /* as above */
			 LOCKCON_CALL_NATIVE : LOCKCON_CALL_COMPAT);
}

/* A key's call. @task is the current task, or else is kept alive by RCU. */
u32 lockcon_call_of(struct task_struct *task)
{
	if (!lockcon_is_user_task(task))
		return 0;
	/* The registers are those of whatever a fatal signal has interrupted. */
	if (READ_ONCE(task->flags) & PF_EXITING)
		return LOCKCON_CALL_EXIT;
	/* A usermode helper has no registers of its own until its exec. */
	if (!READ_ONCE(task->mm))
		return 0;
	return task == current ? read_call(task, NULL, 0) :
				 lockcon_with_stack_pinned(read_call, task, NULL, 0);
}
