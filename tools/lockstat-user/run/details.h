/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_RUN_DETAILS_H
#define LOCKSTAT_RUN_DETAILS_H

#include "device/session.h"
#include "model/samples.h"
#include "workers/helper.h"

/**
 * struct details - gets the objects and the user stacks that a catalog's keys refer to
 * @session: has them
 * @catalog: receives them
 * @mounts: the helper for paths; it is started if the keys have objects
 * @mapper: the helper for stacks, likewise
 * @mounts_since: the helper for paths knows no mount from before this time
 * @nr_failures: how often a helper has died or stopped answering, or lost a stack that way
 * @has_objects: the keys have objects or processes
 * @samples_stacks: every wait has a user stack, of which the unwinder may get only a sample
 *
 * A call that fails says why and returns -1.
 */
struct details {
	struct session *session;
	struct catalog *catalog;
	struct helper mounts;
	struct helper mapper;
	__u64 mounts_since;
	__u64 nr_failures;
	bool has_objects;
	bool samples_stacks;
};

int details_start(struct details *details, struct session *session, struct catalog *catalog,
		  __u32 keys, const UT_array *pids);
int details_fetch(struct details *details);
void details_copy_stacks(struct details *details, struct samples *look, __u64 since);
void details_name_links(struct details *details, __u32 *nr_named);
size_t details_nr_pending(const struct details *details);
void details_tend(struct details *details);
void details_await(struct details *details, int limit_ms);
void details_catch_up(struct details *details);
void details_finish(struct details *details);
void details_stop(struct details *details);

#endif /* LOCKSTAT_RUN_DETAILS_H */
