// SPDX-License-Identifier: GPL-2.0
/* Names a key's call. The numbers of system calls are those of this machine's architecture. */
#include <linux/lockcon.h>
#include <seccomp.h>

#include "device/calls.h"
#include "util/memory.h"

#define COMPAT_ARCH (seccomp_arch_native() == SCMP_ARCH_X86_64 ? SCMP_ARCH_X86 : SCMP_ARCH_ARM)

/* As in "write" or "page fault". The caller frees the name. */
char *call_name(__u32 call)
{
	__u16 number = call;

	if (call == LOCKCON_CALL_PAGE_FAULT)
		return formatted("page fault");
	if (call == LOCKCON_CALL_EXIT)
		return formatted("exit");
	return seccomp_syscall_resolve_num_arch(call & LOCKCON_CALL_COMPAT ? COMPAT_ARCH :
						SCMP_ARCH_NATIVE, number) ?:
	       formatted("system call %u", number);
}
