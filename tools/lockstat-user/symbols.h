/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SYMBOLS_H
#define LOCKSTAT_SYMBOLS_H

#include <linux/types.h>

/* What the kernel said of one address. @name is empty if it has no symbol. */
struct symbol {
	__u64 address;
	__u64 offset;
	char name[];
};

struct symbols {
	void *tree;
};

int symbols_add(struct symbols *symbols, __u64 address, const char *name, __u64 offset);
const struct symbol *symbols_find(const struct symbols *symbols, __u64 address);
void symbols_free(struct symbols *symbols);

#endif /* LOCKSTAT_SYMBOLS_H */
