// SPDX-License-Identifier: GPL-2.0
/*
 * The one place that describes another task's wait, for the samples, for the list of waiters, and
 * for the waits that are in flight when a recording stops.
 *
 * RCU keeps the task_struct alive, and the task's pi_lock its stack; see task_stack.c. Nothing
 * keeps a lock or an object alive but the wait itself. So those are read without faults, and under
 * a lease that says whether the wait went on throughout; see lease.h.
 */
#include "core/nest.h"
#include "core/task_state.h"
#include "lib/describe/describe.h"
#include "lib/describe/refaults.h"
#include "lib/naming/place.h"
#include "lib/naming/role.h"
#include "lib/objects/awaited.h"
#include "lib/objects/objects.h"
#include "lib/objects/peek.h"
#include "lib/sleeps/sleeps.h"
#include "lib/store/depot.h"
#include "lib/store/key.h"
#include "lib/unwind/stack_search.h"
#include "lib/unwind/task_stack.h"
#include "lib/user/call.h"

static void describe_task(const struct lockcon_view *view, struct task_struct *task,
			  struct lockcon_description *to)
{
	if (view->keys & LOCKCON_KEY_PROCESS)
		to->key->process = lockcon_process_id(view->objects, task);
	if (view->keys & LOCKCON_KEY_CALL)
		to->key->call = lockcon_call_of(task);
	if (to->ips)
		to->nr_ips = lockcon_task_stack(task, to->ips, to->max_ips, &to->in_lock);
}

/*
 * For a @wait of @task's that is a copy of the tracker's @live. @live is NULL if the wait is the
 * current context's own. Returns false if the wait has ended meanwhile.
 */
bool lockcon_describe_wait(const struct lockcon_view *view, struct task_struct *task,
			   const struct lockcon_wait *wait, const struct lockcon_wait *live,
			   struct lockcon_description *to)
{
	const struct lockcon_lease *lease = live ? LOCKCON_WHILE_WAITING(wait, live) : NULL;
	struct lockcon_key2 *key = to->key;

	lockcon_make_key(key, LOCKCON_KEY_LOCK | LOCKCON_KEY_CALLER | LOCKCON_KEYS_OF_TASK,
			 view->pid_ns, wait, task);
	if (wait->context == LOCKCON_CONTEXT_TASK)
		describe_task(view, task, to);
	key->place = lockcon_role_of(wait->lock, task);
	if (to->slab &&
	    (key->place || !lockcon_slab_object_find((void *)wait->lock, to->slab, lease)))
		to->slab->size = 0;
	if (view->keys & LOCKCON_KEY_OBJECT && !lockcon_is_grace(wait->type))
		key->object = lockcon_object_of_lock(view->objects, wait->lock, task, lease);
	return !live || lockcon_still_waiting(live, wait->start);
}

static bool is_forced(const struct task_struct *task, enum lockcon_sleep sleep)
{
	unsigned int state = READ_ONCE(task->__state);

	return lockcon_is_blocked(state) || (sleep && state & TASK_INTERRUPTIBLE);
}

/* A wakeup changes the task's state first, so that word is the lease on what the sleep holds. */
static void describe_awaited(const struct lockcon_view *view, struct task_struct *task,
			     struct lockcon_description *to)
{
	const u64 *state = (const u64 *)&task->__state;
	const struct lockcon_lease lease = { state, READ_ONCE_NOCHECK(*state) };
	struct lockcon_found found = {};

	BUILD_BUG_ON(offsetof(struct task_struct, __state) % sizeof(*state));
	if (!to->key->type)
		to->key->object = lockcon_object_of_sleeper(view->objects, task);
	if (to->key->object || !is_forced(task, to->key->type))
		return;
	lockcon_sleep_find(to->key->type, task, &found, &to->peer);
	to->key->object = lockcon_object_id(view->objects, &found, task, &lease);
}

/* Nothing keeps the folio alive, but a struct page is never freed while its memory is online. */
static unsigned long flags_of_folio(unsigned long folio)
{
	unsigned long flags;

	if (!lockcon_peek_bytes(&flags, &((struct page *)folio)->flags, sizeof(flags)))
		return 0;
	return flags;
}

static bool is_under_io(unsigned long folio_flags)
{
	return folio_flags & BIT(PG_writeback) ||
	       (folio_flags && !(folio_flags & BIT(PG_uptodate)));
}

/*
 * For a @task in no wait that the tracker has. The key's type is its enum lockcon_sleep. If it
 * sleeps for I/O, the key's lock is the folio that it waits on, or 0. Returns whether it is still
 * in a forced sleep.
 */
bool lockcon_describe_sleeper(const struct lockcon_view *view, struct task_struct *task,
			      struct lockcon_description *to)
{
	lockcon_make_task_key(to->key, view->pid_ns, task);
	describe_task(view, task, to);
	to->key->type = to->in_lock ? 0 : lockcon_sleep_of(to->ips, to->nr_ips);
	if (!is_forced(task, to->key->type))
		return false;
	if (lockcon_in_iowait(task))
		to->key->lock = lockcon_awaited_folio(task);
	if (to->key->lock)
		to->folio_flags = flags_of_folio(to->key->lock);
	to->is_refault = lockcon_is_refault((struct folio *)to->key->lock, to->folio_flags);
	if (view->keys & LOCKCON_KEY_OBJECT)
		describe_awaited(view, task, to);
	if (is_under_io(to->folio_flags) && lockcon_find_fuse_of_folio(to->key->lock, &to->peer))
		to->key->type = LOCKCON_SLEEP_FUSE;
	return !READ_ONCE(task->on_cpu) && is_forced(task, to->key->type);
}

/* Puts the stack and the slab object in the depot, which the caller holds, and so in the key. */
void lockcon_description_keep(const struct lockcon_description *description)
{
	struct lockcon_key2 *key = description->key;

	if (description->nr_ips) {
		key->caller = description->ips[0];
		key->stack = lockcon_depot_save(LOCKCON_DEPOT_STACK, description->ips,
						description->nr_ips);
	}
	if (description->slab && description->slab->size)
		key->place = lockcon_place_in_slab(description->slab);
}
