// SPDX-License-Identifier: GPL-2.0
/* Names a lock as far as the kernel can by itself, for the stats file. */
#include <linux/slab.h>
#include <linux/string.h>

#include "lib/naming/lock_name.h"
#include "lib/naming/role.h"
#include "lib/naming/symbol.h"

/* The role or symbol of a key's lock and place, for kfree(); NULL if it has neither. */
char *lockcon_lock_name(unsigned long lock, u32 id)
{
#define NAME(id, name) name,
	static const char * const role_names[] = { LOCKCON_ROLES(NAME) };
	enum lockcon_role role = lockcon_role_at(lock, id);
	struct lockcon_ksym sym;

	if (role)
		return kstrdup(role_names[role], GFP_KERNEL);
	/* An empty section, or an empty lock_class_key, has the address of the next variable. */
	if (!lockcon_symbol_find(lock, &sym) || str_has_prefix(sym.name, "__start_") ||
	    str_has_prefix(sym.name, "__stop_") || strstr(sym.name, "__key."))
		return NULL;
	if (!sym.offset)
		return kstrdup(sym.name, GFP_KERNEL);
	return kasprintf(GFP_KERNEL, "%s+%#lx", sym.name, sym.offset);
}
