/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_STALLS_TICKS_H
#define LOCKCON_SINKS_STALLS_TICKS_H

/* For the probe path, in a timer interrupt. @ip is 0 unless a task was running in the kernel. */
void lockcon_journals_tick(unsigned long ip);

#endif /* LOCKCON_SINKS_STALLS_TICKS_H */
