/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_DEV_LOOKUP_H
#define LOCKCON_INTERFACES_DEV_LOOKUP_H

#include <linux/lockcon.h>

int lockcon_lookup_symbol(struct lockcon_symbol __user *arg, bool hidden);
int lockcon_lookup_stack(struct lockcon_stack __user *arg, bool hidden);
int lockcon_lookup_place(struct lockcon_place __user *arg, bool hidden);
int lockcon_lookup_cgroup(struct lockcon_cgroup __user *arg);

#endif /* LOCKCON_INTERFACES_DEV_LOOKUP_H */
