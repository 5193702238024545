/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_STATS_H
#define LOCKCON_STATS_H

int lockcon_stats_init(void);
void lockcon_stats_exit(void);

#endif /* LOCKCON_STATS_H */
