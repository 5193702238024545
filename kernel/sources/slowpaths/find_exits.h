/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SOURCES_SLOWPATHS_FIND_EXITS_H
#define LOCKCON_SOURCES_SLOWPATHS_FIND_EXITS_H

#include <linux/types.h>

/**
 * struct lockcon_exit - an instruction by which a call may end
 * @address: where it is, if it is an instruction at all
 * @target: where it jumps to; 0 for a return
 */
struct lockcon_exit {
	unsigned long address;
	unsigned long target;
};

typedef int lockcon_exit_fn(const struct lockcon_exit *exit, void *arg);
int lockcon_find_exits(unsigned long function, lockcon_exit_fn *fn, void *arg);

#endif /* LOCKCON_SOURCES_SLOWPATHS_FIND_EXITS_H */
