/* SPDX-License-Identifier: GPL-2.0 */
/* What the addresses and ids in a profile's keys stand for. */
#ifndef LOCKSTAT_CATALOG_H
#define LOCKSTAT_CATALOG_H

#include <stdbool.h>
#include <linux/lockcon.h>

#include "model/links.h"
#include "model/objects.h"
#include "model/user_stacks.h"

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

/**
 * struct lock - one lock. Captures keep only its id and its names.
 * @hh: among all
 * @id: tells it from the others
 * @place: where it lies
 * @alias: if the kernel resolved its address to a symbol that takes no room instead of a
 *	variable, the address of that symbol; else 0
 * @symbol_offset: of the lock in its static variable
 * @symbol_size: of that variable, or 0 if the lock is in none
 * @object: that of its latest wait which had one, or 0
 * @structure: the outermost struct of its slab object, or NULL if not known; borrowed
 * @name: the stable one, which programs rely on; NULL until one is found
 * @full_name: by type and field, if that differs from @name; else NULL
 * @is_only_located: @name says where the lock lies or who took it, and not what it is
 * @has_all_names: no more are to be looked for
 */
struct lock {
	UT_hash_handle hh;
	struct lock_id id;
	struct lockcon_place place;
	__u64 alias;
	__u64 symbol_offset;
	__u64 symbol_size;
	__u64 object;
	const char *structure;
	char *name;
	char *full_name;
	bool is_only_located;
	bool has_all_names;
};

/* The best name of @lock, which may be NULL; empty if it has none. */
static inline const char *full_name_of(const struct lock *lock)
{
	return lock ? lock->full_name ?: lock->name ?: "" : "";
}

/* The name of a key's call. */
struct call {
	UT_hash_handle hh;
	__u32 id;
	char name[];
};

/* @path is empty if the cgroup was gone before it could be looked up. See also owner.h. */
struct cgroup {
	UT_hash_handle hh;
	__u64 id;
	bool has_owner;
	char path[];
};

/* An empty catalog is all zeroes. */
struct catalog {
	struct frame *frames;
	struct stack *stacks;
	struct lock *locks;
	struct cgroup *cgroups;
	struct call *calls;
	struct links links;
	struct objects objects;
	struct user_stacks user_stacks;
};

/* An item must not be added twice. The lookups return NULL for an unknown item. */
void catalog_add_frame(struct catalog *catalog, __u64 address, const char *function, __u64 offset);
void catalog_add_stack(struct catalog *catalog, const struct lockcon_stack *stack);
struct lock *catalog_add_lock(struct catalog *catalog, const struct lockcon_key2 *key);
struct lock *catalog_add_lock_by_id(struct catalog *catalog, const struct lock_id *id);
void catalog_add_cgroup(struct catalog *catalog, __u64 id, const char *path);
void catalog_add_call(struct catalog *catalog, __u32 id, const char *name);
const struct frame *catalog_frame(const struct catalog *catalog, __u64 address);
const struct stack *catalog_stack(const struct catalog *catalog, __u32 id);
struct lock *catalog_lock(const struct catalog *catalog, const struct lockcon_key2 *key);
struct lock *catalog_lock_by_id(const struct catalog *catalog, const struct lock_id *id);
const struct cgroup *catalog_cgroup(const struct catalog *catalog, __u64 id);
const char *catalog_call(const struct catalog *catalog, __u32 id);
void catalog_free(struct catalog *catalog);

#define UNKNOWN_FRAME "[unknown]"

bool is_empty_symbol(const char *symbol);
void drop_cache_copy(char *name);
char *with_offset(const char *symbol, __u64 offset);
char *frame_name(const struct catalog *catalog, __u64 address);
char *cgroup_name(const struct catalog *catalog, __u64 id);

#endif /* LOCKSTAT_CATALOG_H */
