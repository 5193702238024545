/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SLEEPS_SLEEPS_H
#define LOCKCON_SLEEPS_SLEEPS_H

#include <linux/lockcon_samples.h>

#include "lib/sleeps/peers.h"

/* So many frames of a sleeper's stack are enough to tell its kind of sleep. */
#define LOCKCON_SLEEP_FRAMES	8

enum lockcon_sleep lockcon_sleep_of(const unsigned long *ips, unsigned int nr);
void lockcon_sleep_find(enum lockcon_sleep sleep, struct task_struct *task,
			struct lockcon_found *found, struct lockcon_peer *peer);

#endif /* LOCKCON_SLEEPS_SLEEPS_H */
