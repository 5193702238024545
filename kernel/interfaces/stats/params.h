/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_STATS_PARAMS_H
#define LOCKCON_INTERFACES_STATS_PARAMS_H

int lockcon_params_init(void);
void lockcon_params_exit(void);

#endif /* LOCKCON_INTERFACES_STATS_PARAMS_H */
