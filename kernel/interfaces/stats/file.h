/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_STATS_FILE_H
#define LOCKCON_INTERFACES_STATS_FILE_H

int lockcon_stats_file_init(void);
void lockcon_stats_file_exit(void);

#endif /* LOCKCON_INTERFACES_STATS_FILE_H */
