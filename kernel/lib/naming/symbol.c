// SPDX-License-Identifier: GPL-2.0
/* Symbols by address. Modules are offered kallsyms only as formatted text. */
#include <linux/kernel.h>
#include <linux/preempt.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "lib/naming/symbol.h"

/* Takes no lock, so is safe in any context. False if no symbol holds @address. */
bool lockcon_symbol_find(unsigned long address, struct lockcon_ksym *sym)
{
	char *plus;

	preempt_disable_notrace();
	/* Some kernels copy the module's name after their own protection of the module ends. */
	sprint_symbol(sym->name, address);
	preempt_enable_notrace();

	/* "name+0x10/0x80 [module]", or the bare address. */
	plus = strchr(sym->name, '+');
	if (!plus || sscanf(plus, "+%lx/%lx", &sym->offset, &sym->size) != 2)
		return false;

	sym->in_module = strchr(plus, '[');
	sym->in_lockcon = strstr(plus, "[" KBUILD_MODNAME "]");
	*plus = '\0';
	/*
	 * In a module, older kernels give the nearest symbol below @address however far away
	 * that symbol is: the last function, or a per-CPU variable whose value is close to 0.
	 */
	return !sym->in_module || sym->offset < min_t(unsigned long, sym->size, SZ_64M);
}
