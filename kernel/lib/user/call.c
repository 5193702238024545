// SPDX-License-Identifier: GPL-2.0
/*
 * Says why a task is in the kernel. The user's registers have the number of a system call, but
 * nothing that tells a page fault from another exception or an interrupt. The outermost return
 * addresses on the task's stack do that.
 */
#include <linux/audit.h>
#include <linux/lockcon.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>
#include <asm/syscall.h>
#ifdef CONFIG_X86
#include <asm/trapnr.h>
#endif

#include "lib/naming/symbol.h"
#include "lib/unwind/task_stack.h"
#include "lib/user/call.h"

static u8 handles_faults(const char *function)
{
	static const char * const names[] = { "asm_exc_page_fault", "el0_da", "el0_ia" };

	return match_string(names, ARRAY_SIZE(names), function) >= 0;
}

static bool is_in_fault_handler(unsigned long ip)
{
	static struct lockcon_class_cache entry_points;

	return lockcon_function_class(&entry_points, ip, handles_faults);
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

/* @call is a key's. */
enum lockcon_call_sort lockcon_sort_of_call(u32 call)
{
	if ((call & ~U16_MAX) != LOCKCON_CALL_NATIVE)
		return LOCKCON_CALL_OTHER;
	switch (call & U16_MAX) {
#ifdef CONFIG_X86
	case __NR_pause:
#endif
	case __NR_nanosleep: case __NR_clock_nanosleep: case __NR_wait4: case __NR_waitid:
	case __NR_rt_sigsuspend: case __NR_rt_sigtimedwait:
		return LOCKCON_CALL_PATIENT;
#ifdef CONFIG_X86
	case __NR_poll: case __NR_select: case __NR_epoll_wait:
#endif
	case __NR_futex: case __NR_ppoll: case __NR_pselect6: case __NR_epoll_pwait:
		return LOCKCON_CALL_FOR_EVENT;
	case __NR_read: case __NR_readv: case __NR_pread64: case __NR_preadv: case __NR_preadv2:
	case __NR_write: case __NR_writev: case __NR_pwrite64: case __NR_pwritev:
	case __NR_pwritev2:
	case __NR_sendto: case __NR_sendmsg: case __NR_sendmmsg: case __NR_sendfile:
	case __NR_fsync: case __NR_fdatasync: case __NR_sync_file_range: case __NR_syncfs:
	case __NR_ftruncate: case __NR_fallocate: case __NR_flock: case __NR_fcntl:
	case __NR_getdents64: case __NR_ioctl: case __NR_lseek: case __NR_fstat:
		return LOCKCON_CALL_ON_FILE;
	default:
		return LOCKCON_CALL_OTHER;
	}
}

/* The signature is that of lockcon_stack_fn. */
static unsigned int read_descriptor(struct task_struct *task, unsigned long *arguments,
				    unsigned int nr)
{
	if (lockcon_sort_of_call(read_call(task, NULL, 0)) != LOCKCON_CALL_ON_FILE)
		return 0;
	syscall_get_arguments(task, task_pt_regs(task), arguments);
	return (unsigned int)arguments[0] + 1;
}

/* The descriptor that the system call of another @task is about, or a negative number. */
int lockcon_descriptor_of_call(struct task_struct *task)
{
	unsigned long arguments[6];

	if (!lockcon_is_user_task(task) || READ_ONCE(task->flags) & PF_EXITING ||
	    !READ_ONCE(task->mm))
		return -1;
	return lockcon_with_stack_pinned(read_descriptor, task, arguments, ARRAY_SIZE(arguments)) -
	       1;
}
