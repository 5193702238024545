/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_STALLS_SWITCHES_H
#define LOCKCON_SINKS_STALLS_SWITCHES_H

#include <linux/types.h>

#include "lib/unwind/frame.h"

/**
 * struct lockcon_switch - a task switch; the run queue's lock keeps both tasks alive
 * @prev: the current task
 * @next: the task that gets the CPU
 * @prev_queue: as in struct lockcon_entry2
 * @next_queue: likewise
 * @flags: those of an OFF_CPU entry for @prev
 * @blocks: @prev goes to sleep, and lockcon_is_blocked() is true of that sleep
 */
struct lockcon_switch {
	struct task_struct *prev;
	struct task_struct *next;
	u64 prev_queue;
	u64 next_queue;
	u16 flags;
	bool blocks;
};

/* For the probe path, with the run queue locked. These serve all the recordings. */
void lockcon_journals_switch(const struct lockcon_switch *event, const struct lockcon_frame *from);
void lockcon_journals_wakeup(struct task_struct *task, u64 queue);

#endif /* LOCKCON_SINKS_STALLS_SWITCHES_H */
