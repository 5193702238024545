/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SOURCES_SLOWPATHS_KPROBE_WATCH_H
#define LOCKCON_SOURCES_SLOWPATHS_KPROBE_WATCH_H

#include <linux/types.h>

/* The caller of these holds the mutex of the sources. */
int lockcon_kprobe_watch_get(void);
void lockcon_kprobe_watch_put(void);
bool lockcon_kprobes_disarmed(void);

void lockcon_kprobe_watch_exit(void);

#endif /* LOCKCON_SOURCES_SLOWPATHS_KPROBE_WATCH_H */
