/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SOURCES_SLOWPATHS_KPROBE_WATCH_H
#define LOCKCON_SOURCES_SLOWPATHS_KPROBE_WATCH_H

enum lockcon_kprobes_state {
	LOCKCON_KPROBES_ON,
	LOCKCON_KPROBES_OFF,
	LOCKCON_KPROBES_BACK,	/* all are on again, and were off at the last check */
};

/* The caller holds the mutex of the sources, as for lockcon_kprobe_watch_get(). */
enum lockcon_kprobes_state lockcon_kprobes_check(void);

void lockcon_kprobe_watch_exit(void);

#endif /* LOCKCON_SOURCES_SLOWPATHS_KPROBE_WATCH_H */
