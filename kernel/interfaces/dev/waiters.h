/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_WAITERS_H
#define LOCKCON_WAITERS_H

#include <linux/lockcon.h>

long lockcon_waiters_list(struct lockcon_waiter __user *to, unsigned int max, bool veiled);

#endif /* LOCKCON_WAITERS_H */
