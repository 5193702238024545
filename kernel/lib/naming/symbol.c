// SPDX-License-Identifier: GPL-2.0
/* Symbols by address. Modules are offered kallsyms only as formatted text. */
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/module.h>
#include <linux/preempt.h>
#include <linux/rculist.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/uaccess.h>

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

#ifdef MODULE

/*
 * Whether a module that is loaded now has @address. The kernel exports neither such a test nor the
 * head of its list of modules, but lockcon is on that list, which is a ring. Needs preemption off:
 * a module is freed only a grace period after it has left the list.
 */
bool lockcon_is_module_address(unsigned long address)
{
	struct module *mod, *self;

	list_for_each_entry_rcu(mod, &THIS_MODULE->list, list, !preemptible()) {
		/* The head is in no module, and so has no pointer back to one beside it. */
		if (!get_kernel_nofault(self, &mod->mkobj.mod) && self == mod &&
		    within_module(address, mod))
			return true;
	}
	return within_module(address, THIS_MODULE);
}

#else

bool lockcon_is_module_address(unsigned long address)
{
	return is_module_address(address);
}

#endif

static noinline u8 classify(unsigned long address, lockcon_name_fn *class_of)
{
	struct lockcon_ksym sym;

	if (!lockcon_symbol_find(address, &sym))
		return 0;
	/* The compiler's clones of a function have a suffix with a dot. */
	*strchrnul(sym.name, '.') = '\0';
	return class_of(sym.name);
}

/*
 * What @class_of makes of the name of the function at @address, or 0 if that has no name. Safe in
 * any context: an entry of @cache has the address and the class in one word.
 */
u8 lockcon_function_class(struct lockcon_class_cache *cache, unsigned long address,
			  lockcon_name_fn *class_of)
{
	unsigned long *cached = &cache->entries[hash_long(address, LOCKCON_CLASS_CACHE_BITS)];
	unsigned long entry = READ_ONCE(*cached);

	if (entry >> BITS_PER_BYTE != (address << BITS_PER_BYTE) >> BITS_PER_BYTE) {
		entry = address << BITS_PER_BYTE | classify(address, class_of);
		WRITE_ONCE(*cached, entry);
	}
	return entry;
}
