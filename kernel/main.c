// SPDX-License-Identifier: GPL-2.0
/* lockcon, a lock profiler. Documentation/internals.rst shows how the parts fit. */
#include <linux/module.h>

#include "core/halt.h"
#include "core/tracker.h"
#include "interfaces/dev/dev.h"
#include "interfaces/perf/pmu.h"
#include "interfaces/stats/collect.h"
#include "interfaces/stats/file.h"
#include "lib/naming/place.h"
#include "sources/inner_calls.h"
#include "sources/source.h"

static int __init lockcon_init(void)
{
	int err = lockcon_tracker_init();

	if (err)
		return err;
	lockcon_inner_init();
	lockcon_place_init();

	err = lockcon_sources_init();
	if (err)
		goto exit_tracker;
	err = lockcon_stats_init();
	if (err)
		goto exit_sources;
	err = lockcon_stats_file_init();
	if (err)
		goto exit_monitor;
	err = lockcon_pmu_init();
	if (err)
		goto exit_stats;
	err = lockcon_dev_init();
	if (err)
		goto exit_pmu;
	return 0;

exit_pmu:
	lockcon_pmu_exit();
exit_stats:
	lockcon_stats_file_exit();
exit_monitor:
	lockcon_stats_exit();
exit_sources:
	lockcon_halt_exit();
	lockcon_sources_exit();
exit_tracker:
	lockcon_tracker_exit();
	return err;
}

/* Perf events and recordings hold the module, so none is left by now. */
static void __exit lockcon_exit(void)
{
	lockcon_dev_exit();
	lockcon_pmu_exit();
	lockcon_stats_file_exit();
	lockcon_stats_exit();
	lockcon_halt_exit();
	lockcon_sources_exit();
	lockcon_tracker_exit();
}

/* Built in, it counts the starting of the drivers too. */
fs_initcall(lockcon_init);
module_exit(lockcon_exit);

MODULE_DESCRIPTION("Lock contention profiler");
MODULE_LICENSE("GPL");
MODULE_VERSION(LOCKCON_VERSION);
