/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SOURCES_INNER_CALLS_H
#define LOCKCON_SOURCES_INNER_CALLS_H

#include <linux/compiler.h>
#include <linux/types.h>

extern unsigned long lockcon_inner_start, lockcon_inner_size;

/* Whether a lock function that returns to @ip is part of another acquisition. */
static __always_inline bool lockcon_is_inner_call(unsigned long ip)
{
	return unlikely(ip - lockcon_inner_start < lockcon_inner_size);
}

void lockcon_inner_init(void);

#endif /* LOCKCON_SOURCES_INNER_CALLS_H */
