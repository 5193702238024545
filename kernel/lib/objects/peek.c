// SPDX-License-Identifier: GPL-2.0
/*
 * Reads one word without faults, in a third of the instructions of copy_from_kernel_nofault().
 * These are not inline, since gcc 12 crashes on a function with many such reads.
 */
#include <linux/kcsan-checks.h>
#ifdef CONFIG_X86
#include <uapi/asm/vsyscall.h>
#endif

#include "lib/objects/peek.h"

/* x86 does not recover from a fault at an address that is not the kernel's. */
static bool may_read(const void *from)
{
#ifdef CONFIG_X86
	return (unsigned long)from >= PAGE_OFFSET && (unsigned long)from < VSYSCALL_ADDR;
#else
	return true;
#endif
}

/*
 * An interrupt may also change the task's count of pagefault_disable() calls, which KCSAN would
 * report. That is no race, since the interrupt restores the count before it returns.
 */
static __always_inline void begin_read(void)
{
	kcsan_disable_current();
	pagefault_disable();
}

static __always_inline void end_read(void)
{
	pagefault_enable();
	kcsan_enable_current();
}

bool lockcon_peek_u64(void *to, const void *from)
{
	if (!may_read(from))
		return false;
	begin_read();
	__get_kernel_nofault(to, from, u64, failed);
	end_read();
	return true;
failed:
	end_read();
	return false;
}

bool lockcon_peek_u32(void *to, const void *from)
{
	if (!may_read(from))
		return false;
	begin_read();
	__get_kernel_nofault(to, from, u32, failed);
	end_read();
	return true;
failed:
	end_read();
	return false;
}
