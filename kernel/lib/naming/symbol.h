/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_NAMING_SYMBOL_H
#define LOCKCON_NAMING_SYMBOL_H

#include <linux/kallsyms.h>

struct lockcon_ksym {
	char name[KSYM_SYMBOL_LEN];
	unsigned long offset;
	unsigned long size;
	bool in_module;
	bool in_lockcon;
};

#define LOCKCON_CLASS_CACHE_BITS	9

/* All zeroes when empty. */
struct lockcon_class_cache {
	unsigned long entries[1 << LOCKCON_CLASS_CACHE_BITS];
};

typedef u8 lockcon_name_fn(const char *function);

u8 lockcon_function_class(struct lockcon_class_cache *cache, unsigned long address,
			  lockcon_name_fn *class_of);
bool lockcon_symbol_find(unsigned long address, struct lockcon_ksym *sym);
bool lockcon_is_module_address(unsigned long address);

#endif /* LOCKCON_NAMING_SYMBOL_H */
