// SPDX-License-Identifier: GPL-2.0
/*
 * Reads one word without faults, in a third of the instructions of copy_from_kernel_nofault().
 * These are not inline, since gcc 12 crashes on a function with many such reads.
 */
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

bool lockcon_peek_u64(void *to, const void *from)
{
	if (!may_read(from))
		return false;
	pagefault_disable();
	__get_kernel_nofault(to, from, u64, failed);
	pagefault_enable();
	return true;
failed:
	pagefault_enable();
	return false;
}

bool lockcon_peek_u32(void *to, const void *from)
{
	if (!may_read(from))
		return false;
	pagefault_disable();
	__get_kernel_nofault(to, from, u32, failed);
	pagefault_enable();
	return true;
failed:
	pagefault_enable();
	return false;
}
