/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SESSION_H
#define LOCKSTAT_SESSION_H

#include <stdbool.h>
#include <linux/lockcon.h>

#include "model/catalog.h"

/* The places in a session's helpers. */
enum session_helper { HELPER_MOUNTS, HELPER_MAPPER, HELPER_KEEPER, HELPER_METRICS };

/* One recording in the kernel. A call that fails says why and returns -1. */
struct session {
	int fd;
	unsigned int max_names;	/* of locks and cgroups, in a catalog */
	char *cgroup_root;	/* is cut from the start of each cgroup's path, unless NULL */
	__u32 helpers[LOCKCON_MAX_HELPERS];	/* as in struct lockcon_start */
	__u64 over;		/* likewise */
	__u32 budget;		/* likewise */
	__u32 worst;		/* likewise */
};

int session_open(struct session *session, const char *device);
int session_open_quietly(struct session *session, const char *device);
bool session_knows_cgroup(struct session *session, __u64 id);
void session_use_cgroup_namespace(struct session *session);
int session_start(struct session *session, const struct lockcon_config *config);
void session_set_helper(struct session *session, enum session_helper which, pid_t pid);
int session_status(struct session *session, struct lockcon_status *status);
int session_stop(struct session *session, struct lockcon_status *status);
bool session_symbol(struct session *session, __u64 address, __s64 distance,
		    struct lockcon_symbol *symbol);
int session_fetch(struct session *session, enum lockcon_records what, void *records, size_t size,
		  size_t max);
bool session_user_stack(struct session *session, __u32 pid, __u64 since,
			struct lockcon_user_stack *copy);
int session_forget(struct session *session);
void session_close(struct session *session);

/* These return the number of items read, and add the names that they use to @catalog. */
int session_rows(struct session *session, struct catalog *catalog, struct lockcon_row2 *rows,
		 size_t max);
int session_samples(struct session *session, struct catalog *catalog,
		    struct lockcon_sample *samples, size_t max);
int session_waiters(struct session *session, struct catalog *catalog,
		    struct lockcon_waiter2 **waiters);
/* This one says nothing if it fails. */
int session_counted(struct session *session, struct catalog *catalog,
		    struct lockcon_counted *counted, size_t max);

#endif /* LOCKSTAT_SESSION_H */
