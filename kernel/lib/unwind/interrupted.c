// SPDX-License-Identifier: GPL-2.0
/* Finds the kernel function that a timer interrupt has landed in. */
#include <linux/stacktrace.h>
#include <linux/string.h>

#include "lib/naming/symbol.h"
#include "lib/unwind/frame.h"
#include "lib/unwind/frame_class.h"
#include "lib/unwind/interrupted.h"

/*
 * ftrace keeps the names of a module's init functions after their memory is freed, and kallsyms
 * gives those names to whatever has that memory now. Often that is one of ftrace's trampolines.
 */
static bool has_stale_name(unsigned long ip, const struct lockcon_ksym *sym)
{
	return sym->in_module && !str_has_prefix(sym->name, "bpf_") &&
	       !lockcon_is_module_address(ip);
}

/* Samples fall anywhere, so they must not crowd the class cache. */
static bool is_kernel_function(unsigned long ip, const struct lockcon_ksym *sym)
{
	return !sym->in_lockcon && !lockcon_is_locking_function(sym) &&
	       !lockcon_is_trampoline(sym) && !str_has_prefix(sym->name, "ftrace_") &&
	       !strstr(sym->name, "_thunk") && !has_stale_name(ip, sym);
}

/*
 * For an interrupt: the function that was running at @ip, or else its caller if that function
 * is locking code or lockcon's own. Returns an address one byte into the function, or 0.
 */
unsigned long lockcon_interrupted_function(unsigned long ip)
{
	unsigned long ips[LOCKCON_STACK_SLACK];
	unsigned int nr, i = 0;
	struct lockcon_ksym sym;

	if (lockcon_symbol_find(ip, &sym)) {
		if (is_kernel_function(ip, &sym))
			return ip - sym.offset + 1;
		/* ORC warns if it unwinds from the end of the function-graph trampoline. */
		if (lockcon_is_trampoline(&sym))
			return 0;
	}

	nr = stack_trace_save(ips, ARRAY_SIZE(ips), 0);
	while (i < nr && ips[i] != ip)
		i++;
	while (++i < nr)
		if (lockcon_symbol_find(ips[i], &sym) && is_kernel_function(ips[i], &sym))
			return ips[i] - sym.offset + 1;
	return 0;
}
