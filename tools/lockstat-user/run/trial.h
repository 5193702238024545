/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TRIAL_H
#define LOCKSTAT_TRIAL_H

#include "device/session.h"

/**
 * struct trial - what came of trying each feature
 * @failed_sources: a bit for each source that a recording could not get
 * @types: the kernel's BTF can be read, and describes an inode
 * @cgroups: the module knows the cgroup at the mount point of version 2
 * @perf_events: one of lockcon's can be opened
 * @acquires: so can lock-acquires
 * @sandbox: the unwinder can be confined
 */
struct trial {
	__u32 failed_sources;
	bool types;
	bool cgroups;
	bool perf_events;
	bool acquires;
	bool sandbox;
};

int trial_run(struct trial *trial, struct session *session, bool with_ftrace);

#endif /* LOCKSTAT_TRIAL_H */
