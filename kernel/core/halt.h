/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_CORE_HALT_H
#define LOCKCON_CORE_HALT_H

#include <linux/compiler.h>

void lockcon_halt(const char *invariant);
void lockcon_halt_init(void (*detach)(void));
void lockcon_halt_exit(void);

/* In any context. If @invariant is false, the caller must leave alone what it is about. */
#define lockcon_broken(invariant) (unlikely(!(invariant)) && (lockcon_halt(#invariant), true))

#endif /* LOCKCON_CORE_HALT_H */
