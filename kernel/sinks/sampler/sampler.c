// SPDX-License-Identifier: GPL-2.0
/*
 * The life of the sampler, of which there is one for all recordings.
 *
 * At one instant, each task is running, runnable or asleep, and every link of a chain of waits
 * spans that instant. So if just the intervals that span an instant are recorded, with their wakers
 * and the owners of their locks, then every chain at that instant is complete. Sampling each wait
 * by itself would break the chains.
 */
#include "sinks/sampler/census.h"
#include "sinks/sampler/cpus.h"
#include "sinks/sampler/instants.h"
#include "sinks/sampler/sampler.h"
#include "sinks/sampler/thread.h"
#include "sinks/sampler/user.h"

int lockcon_sampler_init(void)
{
	int err = lockcon_tasks_init();

	if (err)
		return err;
	err = lockcon_thread_start();
	if (err) {
		lockcon_tasks_exit();
		return err;
	}
	lockcon_user_init();
	lockcon_instants_init();
	lockcon_cpus_init();
	return 0;
}

void lockcon_sampler_exit(void)
{
	lockcon_instants_stop();
	lockcon_cpus_flush();
	lockcon_user_exit();
	lockcon_thread_stop();
	lockcon_tasks_exit();
	lockcon_cpus_exit();
}

/* @rec has just started. */
void lockcon_sampler_join(const struct lockcon_recording *rec)
{
	lockcon_census_start(rec);
	lockcon_cpus_flush();
	lockcon_instants_start();
}
