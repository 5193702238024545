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

bool lockcon_symbol_find(unsigned long address, struct lockcon_ksym *sym);
bool lockcon_is_module_address(unsigned long address);

#endif /* LOCKCON_NAMING_SYMBOL_H */
