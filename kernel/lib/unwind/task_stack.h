/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_UNWIND_TASK_STACK_H
#define LOCKCON_UNWIND_TASK_STACK_H

#include <linux/types.h>

struct task_struct;

typedef unsigned int lockcon_stack_fn(struct task_struct *task, unsigned long *words,
				      unsigned int nr_words);

unsigned int lockcon_with_stack_pinned(lockcon_stack_fn *fn, struct task_struct *task,
				       unsigned long *words, unsigned int nr_words);
unsigned int lockcon_task_stack(struct task_struct *task, unsigned long *ips, unsigned int max,
				bool *in_lock);
void lockcon_stack_is_pinned(const struct task_struct *task);
unsigned long lockcon_switches_of(const struct task_struct *task);
bool lockcon_has_kept_still(const struct task_struct *task, unsigned long switches);

#endif /* LOCKCON_UNWIND_TASK_STACK_H */
