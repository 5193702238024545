/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_WAITERS_USER_STACK_H
#define LOCKCON_INTERFACES_WAITERS_USER_STACK_H

#include <linux/lockcon_samples.h>

int lockcon_waiter_user_stack(struct lockcon_user_stack __user *arg);

#endif /* LOCKCON_INTERFACES_WAITERS_USER_STACK_H */
