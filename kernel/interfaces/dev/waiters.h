/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_DEV_WAITERS_H
#define LOCKCON_INTERFACES_DEV_WAITERS_H

#include <linux/lockcon.h>

long lockcon_waiters_list(struct lockcon_waiter __user *to, unsigned int max, bool hidden);

#endif /* LOCKCON_INTERFACES_DEV_WAITERS_H */
