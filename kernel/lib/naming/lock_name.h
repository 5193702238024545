/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_NAMING_LOCK_NAME_H
#define LOCKCON_NAMING_LOCK_NAME_H

#include <linux/types.h>

char *lockcon_lock_name(unsigned long lock, u32 id);

#endif /* LOCKCON_NAMING_LOCK_NAME_H */
