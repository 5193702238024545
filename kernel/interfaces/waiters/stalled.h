/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_WAITERS_STALLED_H
#define LOCKCON_INTERFACES_WAITERS_STALLED_H

#include "interfaces/waiters/items.h"

/* All but the last two need RCU, which keeps each @task alive. */
void lockcon_stalled_add_wait(struct lockcon_snapshot *snapshot, struct lockcon_item *item,
			      const struct task_struct *task);
void lockcon_stalled_time_sleep(struct lockcon_snapshot *snapshot, struct lockcon_waiter2 *waiter,
				struct task_struct *task);
u64 lockcon_holder_state(const struct task_struct *task);
void lockcon_stalled_visit(struct lockcon_snapshot *snapshot, struct task_struct *task,
			   bool is_blocked, bool untimed);
void lockcon_stalled_finish(struct lockcon_snapshot *snapshot);
void lockcon_name_openers(struct lockcon_snapshot *snapshot);

#endif /* LOCKCON_INTERFACES_WAITERS_STALLED_H */
