// SPDX-License-Identifier: GPL-2.0
/* lockcon, a lock profiler. Documentation/dev/internals.rst shows how the parts fit. */
#include <linux/module.h>

#include "core/task_slot.h"
#include "core/ticks.h"
#include "interfaces/dev/dev.h"
#include "interfaces/perf/pmu.h"
#include "interfaces/stats/collect.h"
#include "interfaces/stats/file.h"
#include "interfaces/stats/params.h"
#include "lib/naming/slab_object.h"
#include "lib/unwind/caller.h"
#include "lib/user/hotplug.h"
#include "sources/inner_calls.h"
#include "sources/source.h"

static int __init lockcon_init(void)
{
	int err = lockcon_slots_init();

	if (err)
		return err;
	lockcon_ticks_choose();
	lockcon_inner_init();
	lockcon_slab_layout_init();

	err = lockcon_hotplug_init();
	if (err)
		goto exit_slots;
	err = lockcon_callers_init();
	if (err)
		goto exit_hotplug;
	err = lockcon_sources_init();
	if (err)
		goto exit_callers;
	err = lockcon_stats_init();
	if (err)
		goto exit_sources;
	err = lockcon_params_init();
	if (err)
		goto exit_stats;
	err = lockcon_stats_file_init();
	if (err)
		goto exit_params;
	err = lockcon_pmu_init();
	if (err)
		goto exit_stats_file;
	err = lockcon_dev_init();
	if (err)
		goto exit_pmu;
	return 0;

exit_pmu:
	lockcon_pmu_exit();
exit_stats_file:
	lockcon_stats_file_exit();
exit_params:
	lockcon_params_exit();
exit_stats:
	lockcon_stats_exit();
exit_sources:
	lockcon_sources_exit();
exit_callers:
	lockcon_callers_exit();
exit_hotplug:
	lockcon_hotplug_exit();
exit_slots:
	lockcon_slots_exit();
	return err;
}

/* Perf events and recordings hold the module, so none is left by now. */
static void __exit lockcon_exit(void)
{
	lockcon_dev_exit();
	lockcon_pmu_exit();
	lockcon_stats_file_exit();
	lockcon_params_exit();
	lockcon_stats_exit();
	lockcon_sources_exit();
	lockcon_callers_exit();
	lockcon_hotplug_exit();
	lockcon_slots_exit();
}

/* When built in, lockcon starts early enough to count the waits of drivers as they load. */
fs_initcall(lockcon_init);
module_exit(lockcon_exit);

MODULE_DESCRIPTION("Lock contention profiler");
MODULE_LICENSE("GPL");
MODULE_VERSION(LOCKCON_VERSION);
