// SPDX-License-Identifier: GPL-2.0
/*
 * Locks that one command takes and another releases, perhaps in another task. Userspace
 * holds them in between, where its cgroup can always throttle it.
 */
#include <linux/string.h>

#include "traffic.h"

static noinline void traffic_keep_rwsem(void)
{
	down_write(&traffic_rwsem);
}

static noinline void traffic_keep_reader(void)
{
	down_read_non_owner(&traffic_rwsem);
}

static noinline void traffic_keep_pcpu(void)
{
	percpu_down_write(&traffic_pcpu_sem);
	lock_release(&traffic_pcpu_sem.dep_map, _THIS_IP_);
}

static void give_pcpu(void)
{
	rwsem_acquire(&traffic_pcpu_sem.dep_map, 0, 1, _THIS_IP_);
	percpu_up_write(&traffic_pcpu_sem);
}

int traffic_hand_off(const char *name)
{
	if (!strcmp(name, "keep"))
		return down_interruptible(&traffic_semaphore);

	/* Lockdep does not let a writer pass an rwsem on. */
	if (IS_ENABLED(CONFIG_LOCKDEP) && strstr(name, "_rwsem"))
		return -EOPNOTSUPP;

	if (!strcmp(name, "give"))
		up(&traffic_semaphore);
	else if (!strcmp(name, "keep_rwsem"))
		traffic_keep_rwsem();
	else if (!strcmp(name, "give_rwsem"))
		up_write(&traffic_rwsem);
	else if (!strcmp(name, "keep_reader"))
		traffic_keep_reader();
	else if (!strcmp(name, "give_reader"))
		up_read_non_owner(&traffic_rwsem);
	else if (!strcmp(name, "keep_pcpu"))
		traffic_keep_pcpu();
	else if (!strcmp(name, "give_pcpu"))
		give_pcpu();
	else
		return -ENOENT;
	return 0;
}
