/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_STORE_DEPOT_H
#define LOCKCON_STORE_DEPOT_H

#include <linux/types.h>

/* Smaller numbers are never ids. */
#define LOCKCON_DEPOT_FIRST_ID	0x10000

/* Ids come from userspace, and a stack read as a place would give away addresses. */
enum lockcon_depot_kind { LOCKCON_DEPOT_STACK, LOCKCON_DEPOT_PLACE };

int lockcon_depot_get(void);
void lockcon_depot_put(void);

/* For those who hold the depot. Safe in any context. */
u32 lockcon_depot_save(enum lockcon_depot_kind kind, const unsigned long *words, unsigned int nr);
const unsigned long *lockcon_depot_fetch(enum lockcon_depot_kind kind, u32 id, unsigned int *nr);

#endif /* LOCKCON_STORE_DEPOT_H */
