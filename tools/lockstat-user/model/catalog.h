/* SPDX-License-Identifier: GPL-2.0 */
/* What the addresses and ids in a profile's keys stand for. */
#ifndef LOCKSTAT_CATALOG_H
#define LOCKSTAT_CATALOG_H

#include <stdbool.h>
#include <linux/lockcon.h>

#include "model/links.h"

/* A return address. @function is empty if it has no symbol. @role is from function_role(). */
struct frame {
	UT_hash_handle hh;
	__u64 address;
	__u64 offset;
	__u8 role;
	char function[];
};

struct stack {
	UT_hash_handle hh;
	__u32 id;
	__u32 nr;
	__u64 ips[];
};

struct lock_id {
	__u64 address;
	__u32 place;
	__u32 kind;
};

/*
 * @name is NULL until one is found. If the kernel resolved the lock's address to a symbol that
 * takes no room instead of a variable, @alias is the address of that symbol; else 0.
 */
struct lock {
	UT_hash_handle hh;
	struct lock_id id;
	struct lockcon_place place;
	__u64 alias;
	char *name;
};

/* @path is empty if the cgroup was gone before it could be looked up. */
struct cgroup {
	UT_hash_handle hh;
	__u64 id;
	char path[];
};

/* An empty catalog is all zeroes. */
struct catalog {
	struct frame *frames;
	struct stack *stacks;
	struct lock *locks;
	struct cgroup *cgroups;
	struct links links;
};

/* An item must not be added twice. The lookups return NULL for an unknown item. */
void catalog_add_frame(struct catalog *catalog, __u64 address, const char *function, __u64 offset);
void catalog_add_stack(struct catalog *catalog, const struct lockcon_stack *stack);
struct lock *catalog_add_lock(struct catalog *catalog, const struct lockcon_key *key);
struct lock *catalog_add_lock_by_id(struct catalog *catalog, const struct lock_id *id);
void catalog_add_cgroup(struct catalog *catalog, __u64 id, const char *path);
const struct frame *catalog_frame(const struct catalog *catalog, __u64 address);
const struct stack *catalog_stack(const struct catalog *catalog, __u32 id);
struct lock *catalog_lock(const struct catalog *catalog, const struct lockcon_key *key);
struct lock *catalog_lock_by_id(const struct catalog *catalog, const struct lock_id *id);
const struct cgroup *catalog_cgroup(const struct catalog *catalog, __u64 id);
void catalog_free(struct catalog *catalog);

#define UNKNOWN_FRAME "[unknown]"

bool is_empty_symbol(const char *symbol);
void drop_cache_copy(char *name);
char *with_offset(const char *symbol, __u64 offset);
char *frame_name(const struct catalog *catalog, __u64 address);
char *cgroup_name(const struct catalog *catalog, __u64 id);

#endif /* LOCKSTAT_CATALOG_H */
