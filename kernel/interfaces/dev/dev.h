/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_DEV_DEV_H
#define LOCKCON_INTERFACES_DEV_DEV_H

int lockcon_dev_init(void);
void lockcon_dev_exit(void);

#endif /* LOCKCON_INTERFACES_DEV_DEV_H */
