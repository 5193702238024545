// SPDX-License-Identifier: GPL-2.0
/*
 * Notes when a CPU comes online, as all but one do after a suspend. perf's events on a CPU end when
 * the CPU goes offline, and nothing tells their owner. A reader that relies on them must know.
 */
#include <linux/cpuhotplug.h>

#include "core/wait.h"
#include "lib/user/hotplug.h"

static enum cpuhp_state state;
static u64 onlined;

/* This runs after perf is ready on the CPU, and before the scheduler gives the CPU user tasks. */
static int note_online(unsigned int cpu)
{
	WRITE_ONCE(onlined, lockcon_now());
	return 0;
}

/* When a CPU last came online; 0 if none has since the load. */
u64 lockcon_cpu_onlined(void)
{
	return READ_ONCE(onlined);
}

int __init lockcon_hotplug_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "lockcon:online", note_online,
					    NULL);

	if (ret < 0)
		return ret;
	state = ret;
	return 0;
}

void lockcon_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(state);
}
