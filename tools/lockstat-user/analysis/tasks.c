// SPDX-License-Identifier: GPL-2.0
/* Says what a task was doing at the instant that is being followed. */
#include "analysis/hops.h"
#include "model/blocked.h"

struct link link_of_task(const struct chains *chains, enum link_kind kind, __u16 flags,
			 const struct lockcon_key2 *key)
{
	struct link link = { .kind = kind, .flags = flags, .pid = key->pid };

	if (chains->style == CHAINS_BY_NAME) {
		link.key.context = key->context;
		link.key.call = key->call;
		link.key.cgroup = key->cgroup;
		memcpy(link.key.comm, key->comm, sizeof(key->comm));
	} else {
		link.key = *key;
		link.key.lock = 0;
		link.key.place = 0;
		link.key.type = 0;
		link.key.object = 0;
	}
	link.key.caller = telling_caller(chains->catalog, key);
	return link;
}

static const struct lockcon_sample *find(const struct chains *chains, enum shelf shelf,
					 const struct lockcon_key2 *task)
{
	return task->context == LOCKCON_CONTEXT_TASK ?
	       index_innermost(&chains->index, slot_of_task(shelf, task), chains->time) : NULL;
}

const struct lockcon_sample *wait_of(const struct chains *chains, const struct lockcon_key2 *task)
{
	return find(chains, SHELF_WAITS, task);
}

const struct lockcon_sample *running(const struct chains *chains, const struct lockcon_key2 *task)
{
	return find(chains, SHELF_RUNNING, task);
}

/* A task that left its CPU just as the instant came may have both samples. */
const struct lockcon_sample *queued(const struct chains *chains, const struct lockcon_key2 *task)
{
	const struct lockcon_sample *sample = task->context != LOCKCON_CONTEXT_TASK ? NULL :
		index_oldest(&chains->index, slot_of_task(SHELF_QUEUED, task), chains->time);

	return sample && !running(chains, task) ? sample : NULL;
}

/* The id of the user stack of @wait, or 0. */
__u32 user_stack_of(const struct chains *chains, const struct lockcon_sample *wait)
{
	const struct ref *ref = index_from(&chains->index,
					   slot_of_task(SHELF_USER_STACKS, &wait->key), wait->from);

	if (wait->key.user_stack || !ref || ref->time != wait->from)
		return wait->key.user_stack;
	return ref->sample->key.user_stack;
}

/* Goes on from @hop's wait to @task, by a link of @kind with @flags. */
void go_to_task(const struct chains *chains, struct hop *hop, enum link_kind kind, __u16 flags,
		struct lockcon_key2 task)
{
	const struct lockcon_sample *on_cpu = running(chains, &task);
	const struct lockcon_sample *off_cpu = queued(chains, &task);
	enum state state = STATE_UNKNOWN;

	hop->next = wait_of(chains, &task);
	if (hop->next) {
		state = STATE_LOCK;
		task.call = task.call ?: hop->next->key.call;
		task.user_stack = task.user_stack ?: user_stack_of(chains, hop->next);
	} else if (on_cpu) {
		state = STATE_RUNNING;
		task.call = task.call ?: on_cpu->key.call;
		hop->root = (struct link){
			.kind = LINK_RUNNING, .flags = memory_work_of(on_cpu->flags),
			.key.caller = on_cpu->key.caller,
			.key.cgroup = memory_work_of(on_cpu->flags) ? on_cpu->key.cgroup : 0,
		};
	} else if (!off_cpu && find(chains, SHELF_STOPPED, &task)) {
		state = STATE_ASLEEP;
		hop->root.kind = LINK_STOPPED;
	} else if (!off_cpu && chains->is_sampled && task.context == LOCKCON_CONTEXT_TASK &&
		   task.task_start <= chains->time) {
		state = STATE_ASLEEP;
		hop->root.kind = LINK_ASLEEP;
	}
	if (off_cpu) {
		struct link root = root_of_queued(chains, off_cpu);

		state = root.kind == LINK_THROTTLED ? STATE_THROTTLED : STATE_PREEMPTED;
		if (!hop->next)
			hop->root = root;
	}
	hop->holder = link_of_task(chains, kind, flags, &task);
	hop->culprit = (struct culprit){ task, true, .state = state };
}
