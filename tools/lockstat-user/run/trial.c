// SPDX-License-Identifier: GPL-2.0
/* Tries the features for the verb check, each in the way that a run or perf would use it. */
#include <stdint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device/cgroups.h"
#include "run/trial.h"
#include "symbols/lock_names.h"
#include "symbols/types.h"
#include "util/array.h"
#include "workers/sandbox.h"

#define PMU_TYPE_FILE	"/sys/bus/event_source/devices/lockcon/type"

/* Records lockstat's descendants, of which there are none, for a moment. */
static int try_recording(struct session *session, bool with_ftrace, __u32 *failed_sources)
{
	const __u64 self = getpid();
	const struct lockcon_config config = {
		.flags = LOCKCON_RECORD_STALLS |
			 (with_ftrace ? LOCKCON_RECORD_HOLDERS | LOCKCON_RECORD_HOLDS : 0),
		.rows = 1,
		.target = LOCKCON_TARGET_DESCENDANTS,
		.pids = { (uintptr_t)&self, 1 },
	};
	struct lockcon_status status;

	if (session_start(session, &config) || session_stop(session, &status))
		return -1;
	*failed_sources = status.unavailable;
	if (!with_ftrace)
		*failed_sources |= BIT(LOCKCON_SOURCE_RELEASES) | BIT(LOCKCON_SOURCE_HOLDS);
	return 0;
}

static bool try_types(void)
{
	struct types *types = types_open(BTF_FOLDER);
	bool found = types_has_struct(types, "inode");

	types_close(types);
	return found;
}

static bool try_cgroups(struct session *session)
{
	char *mount_point = cgroup_mount_point();
	bool known = mount_point && session_knows_cgroup(session, cgroup_id_at(mount_point));

	free(mount_point);
	return known;
}

static bool try_event(enum lockcon_event event)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .config = event };
	FILE *file = fopen(PMU_TYPE_FILE, "re");
	int fd = -1;

	if (file && fscanf(file, "%u", &attr.type) == 1)
		fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (file)
		fclose(file);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/*
 * Unless @with_ftrace, leaves out what the module would refuse while ftrace is off. Says why and
 * returns -1 if no recording can be made.
 */
int trial_run(struct trial *trial, struct session *session, bool with_ftrace)
{
	if (try_recording(session, with_ftrace, &trial->failed_sources))
		return -1;
	trial->cgroups = try_cgroups(session);
	trial->types = try_types();
	trial->perf_events = try_event(LOCKCON_EVENT_LOCK_CONTENTIONS);
	trial->acquires = try_event(LOCKCON_EVENT_LOCK_ACQUIRES);
	trial->sandbox = sandbox_works();
	return 0;
}
