/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_STEP_H
#define LOCKSTAT_STEP_H

#include "model/catalog.h"

/**
 * struct step - a link of a chain, with names; a name is NULL if the link has none
 * @kind: an enum link_kind
 * @flags: LINK_* flags
 * @type: of a wait
 * @context: of a holder, a waiter or an interrupt
 * @pid: of the task, or 0 if the step stands for several
 * @address: of a wait's lock
 * @task: the task's name, which may hold any bytes
 * @function: where the task waited, released the lock, or ran
 * @object: the lock, or the disk
 * @mounts: where that disk's filesystems are mounted
 * @disk: has the facts about that disk; the catalog's, and never NULL
 * @limit: likewise about the limit that is the root
 * @quota: the cgroup that has that limit
 * @full_name: of the lock
 * @guarded: what the lock guards, or what a blocked task waits on; the catalog's
 * @call: the task's system call; the catalog's
 * @cgroup: the task's, if it is known
 * @user_stack: the task's, if the link stands for one task; the catalog's
 * @frames: the task's stack, as a list that ends in NULL
 */
struct step {
	enum link_kind kind;
	unsigned int flags;
	unsigned int type;
	unsigned int context;
	__u32 pid;
	__u64 address;
	char *task;
	char *function;
	char *object;
	char *mounts;
	const struct link *disk;
	const struct link *limit;
	char *quota;
	char *full_name;
	const struct object *guarded;
	const char *call;
	char *cgroup;
	const struct user_stack *user_stack;
	char **frames;
};

const char *function_of(const struct catalog *catalog, const struct link *link);
const char *lock_name_of(const struct catalog *catalog, const struct link *link);
struct step step_of(const struct catalog *catalog, const struct link *link, unsigned int max_stack);
void step_free(struct step *step);

#endif /* LOCKSTAT_STEP_H */
