// SPDX-License-Identifier: GPL-2.0
/* The list of running recordings. */
#include <linux/mutex.h>

#include "sinks/recording/running.h"

static DEFINE_MUTEX(running_mutex);	/* protects changes to the list and the counts */
LIST_HEAD(lockcon_running);
unsigned int lockcon_nr_unwinding __read_mostly;
unsigned int lockcon_nr_preparing __read_mostly;
unsigned int lockcon_nr_charging __read_mostly;
unsigned int lockcon_nr_streaming __read_mostly;

static void count(const struct lockcon_recording *rec, int step)
{
	if (rec->row_keys & (LOCKCON_KEY_CALLER | LOCKCON_KEY_STACK))
		WRITE_ONCE(lockcon_nr_unwinding, lockcon_nr_unwinding + step);
	if (rec->holders)
		WRITE_ONCE(lockcon_nr_charging, lockcon_nr_charging + step);
	WRITE_ONCE(lockcon_nr_preparing, lockcon_nr_unwinding + lockcon_nr_charging);
	if (rec->stream)
		WRITE_ONCE(lockcon_nr_streaming, lockcon_nr_streaming + step);
}

void lockcon_running_add(struct lockcon_recording *rec)
{
	mutex_lock(&running_mutex);
	count(rec, 1);
	list_add_tail_rcu(&rec->node, &lockcon_running);
	mutex_unlock(&running_mutex);
}

/* No probe is using @rec when this returns. */
void lockcon_running_remove(struct lockcon_recording *rec)
{
	mutex_lock(&running_mutex);
	list_del_rcu(&rec->node);
	count(rec, -1);
	mutex_unlock(&running_mutex);
	synchronize_rcu();
}
