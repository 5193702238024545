// SPDX-License-Identifier: GPL-2.0
/* The list of running recordings. */
#include <linux/mutex.h>

#include "sinks/recording/running.h"

static DEFINE_MUTEX(running_mutex);	/* protects changes to the list and the count */
LIST_HEAD(lockcon_running);
unsigned int lockcon_nr_preparing __read_mostly;

static bool prepares(const struct lockcon_recording *rec)
{
	return rec->journal || rec->keys & (LOCKCON_KEY_CALLER | LOCKCON_KEY_STACK);
}

void lockcon_running_add(struct lockcon_recording *rec)
{
	mutex_lock(&running_mutex);
	WRITE_ONCE(lockcon_nr_preparing, lockcon_nr_preparing + prepares(rec));
	list_add_tail_rcu(&rec->node, &lockcon_running);
	mutex_unlock(&running_mutex);
}

/* No probe is using @rec when this returns. */
void lockcon_running_remove(struct lockcon_recording *rec)
{
	mutex_lock(&running_mutex);
	list_del_rcu(&rec->node);
	WRITE_ONCE(lockcon_nr_preparing, lockcon_nr_preparing - prepares(rec));
	mutex_unlock(&running_mutex);
	synchronize_rcu();
}
