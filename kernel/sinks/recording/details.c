// SPDX-License-Identifier: GPL-2.0
/* Adds the object, the process and the system call to the keys that want them. */
#include "lib/objects/objects.h"
#include "lib/user/call.h"
#include "sinks/recording/details.h"

/* Sets the process and the call of @key, which has its context, as far as @keys ask for them. */
void lockcon_detail_task(const struct lockcon_recording *rec, u32 keys, struct lockcon_key2 *key,
			 struct task_struct *task)
{
	if (key->context != LOCKCON_CONTEXT_TASK)
		return;
	if (keys & LOCKCON_KEY_PROCESS)
		key->process = lockcon_process_id(rec->objects, task);
	if (keys & LOCKCON_KEY_CALL)
		key->call = lockcon_call_of(task);
}

/* The same for a wait of the current context's, with the object of its lock. */
void lockcon_detail_wait(const struct lockcon_recording *rec, struct lockcon_key2 *key,
			 const struct lockcon_wait *wait)
{
	lockcon_detail_task(rec, rec->keys, key, current);
	if (rec->keys & LOCKCON_KEY_OBJECT && !lockcon_is_grace(wait->type))
		key->object = lockcon_object_of_lock(rec->objects, wait->lock, current, NULL);
}
