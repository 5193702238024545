/* SPDX-License-Identifier: GPL-2.0 */
/* Whose events a recording wants. A scope of zeroes takes in everything. */
#ifndef LOCKCON_SCOPE_H
#define LOCKCON_SCOPE_H

#include <linux/cpumask.h>
#include <linux/sched/signal.h>

#include "core/loss.h"
#include "core/wait.h"

#define LOCKCON_MAX_ANCESTORS	128

struct lockcon_set {
	unsigned int nr;
	u64 *members;
};

/**
 * struct lockcon_scope - as in struct lockcon_config
 * @target: what @pids stand for
 * @nr_pids: how many of those there are
 * @pids: held
 * @filtered: one of the below is set
 * @cpus: or NULL
 * @locks: by address
 * @cgroups: by id
 */
struct lockcon_scope {
	enum lockcon_target target;
	unsigned int nr_pids;
	struct pid *pids[LOCKCON_MAX_FILTER];
	bool filtered;
	struct cpumask *cpus;
	struct lockcon_set locks;
	struct lockcon_set cgroups;
};

int lockcon_scope_init(struct lockcon_scope *scope, const struct lockcon_config *config,
		       bool veiled);
void lockcon_scope_free(struct lockcon_scope *scope);
bool lockcon_scope_passes(const struct lockcon_scope *scope, enum lockcon_context context,
			  unsigned long lock, unsigned int cpu, struct task_struct *task);

static __always_inline bool lockcon_scope_names(const struct lockcon_scope *scope,
						const struct pid *pid)
{
	unsigned int i = 0;

	do {
		if (scope->pids[i] == pid)
			return true;
	} while (++i < scope->nr_pids);
	return false;
}

/* For a scope with pids. Needs preemption off, or RCU. */
static __always_inline bool lockcon_scope_has_task(const struct lockcon_scope *scope,
						   struct task_struct *task)
{
	unsigned int i;

	/* The parent link of a task that has been reaped is no longer kept up. */
	if (!pid_alive(task))
		return false;
	if (unlikely(scope->target == LOCKCON_TARGET_THREADS))
		return lockcon_scope_names(scope, task_pid(task));

	for (i = 0; i < LOCKCON_MAX_ANCESTORS; i++) {
		if (lockcon_scope_names(scope, task_tgid(task)))
			return i || scope->target == LOCKCON_TARGET_PROCESSES;
		if (!task->pid)
			return false;
		task = rcu_dereference_check(task->real_parent, rcu_read_lock_sched_held());
	}
	lockcon_lose(LOCKCON_LOSS_ANCESTRY);
	return false;
}

#endif /* LOCKCON_SCOPE_H */
