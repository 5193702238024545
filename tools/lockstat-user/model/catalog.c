// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "model/blocked.h"
#include "model/catalog.h"
#include "model/names.h"
#include "model/owner.h"

void catalog_add_frame(struct catalog *catalog, __u64 address, const char *function, __u64 offset)
{
	size_t size = strlen(function) + 1;
	struct frame *frame = zalloc(sizeof(*frame) + size);

	frame->address = address;
	frame->offset = offset;
	frame->role = function_role(function);
	memcpy(frame->function, function, size);
	HASH_ADD(hh, catalog->frames, address, sizeof(address), frame);
}

const struct frame *catalog_frame(const struct catalog *catalog, __u64 address)
{
	struct frame *frame;

	HASH_FIND(hh, catalog->frames, &address, sizeof(address), frame);
	return frame;
}

void catalog_add_stack(struct catalog *catalog, const struct lockcon_stack *stack)
{
	size_t size = stack->nr * sizeof(*stack->ips);
	struct stack *copy = zalloc(sizeof(*copy) + size);

	copy->id = stack->id;
	copy->nr = stack->nr;
	memcpy(copy->ips, stack->ips, size);
	HASH_ADD(hh, catalog->stacks, id, sizeof(copy->id), copy);
}

const struct stack *catalog_stack(const struct catalog *catalog, __u32 id)
{
	struct stack *stack;

	HASH_FIND(hh, catalog->stacks, &id, sizeof(id), stack);
	return stack;
}

struct lock *catalog_add_lock_by_id(struct catalog *catalog, const struct lock_id *id)
{
	struct lock *lock = zalloc(sizeof(*lock));

	lock->id = *id;
	HASH_ADD(hh, catalog->locks, id, sizeof(lock->id), lock);
	return lock;
}

struct lock *catalog_lock_by_id(const struct catalog *catalog, const struct lock_id *id)
{
	struct lock *lock;

	HASH_FIND(hh, catalog->locks, id, sizeof(*id), lock);
	return lock;
}

#define ID_OF(key) (&(struct lock_id){ (key)->lock, (key)->place, kind_of((key)->type) })

struct lock *catalog_add_lock(struct catalog *catalog, const struct lockcon_key2 *key)
{
	return catalog_add_lock_by_id(catalog, ID_OF(key));
}

struct lock *catalog_lock(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	return catalog_lock_by_id(catalog, ID_OF(key));
}

void catalog_add_cgroup(struct catalog *catalog, __u64 id, const char *path)
{
	size_t size = strlen(path) + 1;
	struct cgroup *cgroup = zalloc(sizeof(*cgroup) + size);

	cgroup->id = id;
	cgroup->has_owner = owner_of(path).length;
	memcpy(cgroup->path, path, size);
	HASH_ADD(hh, catalog->cgroups, id, sizeof(id), cgroup);
}

const struct cgroup *catalog_cgroup(const struct catalog *catalog, __u64 id)
{
	struct cgroup *cgroup;

	HASH_FIND(hh, catalog->cgroups, &id, sizeof(id), cgroup);
	return cgroup;
}

void catalog_add_call(struct catalog *catalog, __u32 id, const char *name)
{
	size_t size = strlen(name) + 1;
	struct call *call = zalloc(sizeof(*call) + size);

	call->id = id;
	memcpy(call->name, name, size);
	HASH_ADD(hh, catalog->calls, id, sizeof(id), call);
}

const char *catalog_call(const struct catalog *catalog, __u32 id)
{
	struct call *call;

	HASH_FIND(hh, catalog->calls, &id, sizeof(id), call);
	return call ? call->name : NULL;
}

static void free_lock(struct lock *lock)
{
	free(lock->full_name);
	free(lock->name);
	free(lock);
}

void catalog_free(struct catalog *catalog)
{
	hash_free(catalog->frames, free);
	hash_free(catalog->stacks, free);
	hash_free(catalog->locks, free_lock);
	hash_free(catalog->cgroups, free);
	hash_free(catalog->calls, free);
	links_free(&catalog->links);
	objects_free(&catalog->objects);
	user_stacks_free(&catalog->user_stacks);
}

/*
 * These symbols take no room, so each shares its address with the variable that follows. They
 * are the boundaries of sections, and the keys of lock classes on a kernel without lockdep.
 */
bool is_empty_symbol(const char *symbol)
{
	return !fnmatch("__start_*", symbol, 0) || !fnmatch("__stop_*", symbol, 0) ||
	       !fnmatch("__per_cpu_*", symbol, 0) || !fnmatch("*__key.*", symbol, 0);
}

/*
 * Some kernels keep several copies of each kmalloc cache, and choose among them by a seed
 * that is drawn at boot. This turns "kmalloc-rnd-07-192+0x8" into "kmalloc-192+0x8".
 */
void drop_cache_copy(char *name)
{
	char *copy;

	if (fnmatch("kmalloc-rnd-[0-9][0-9]-*", name, 0) &&
	    fnmatch("kmalloc-part-[0-9][0-9]-*", name, 0))
		return;
	copy = strchr(name, '-') + 1;
	name = strchr(copy, '-') + strlen("-00-");
	memmove(copy, name, strlen(name) + 1);
}

char *with_offset(const char *symbol, __u64 offset)
{
	return offset ? formatted("%s+%#llx", symbol, offset) : formatted("%s", symbol);
}

char *frame_name(const struct catalog *catalog, __u64 address)
{
	const struct frame *frame = catalog_frame(catalog, address);

	/* No return address has offset 1. That offset means the function tail-called its unlock. */
	if (frame && *frame->function)
		return with_offset(frame->function, frame->offset > 1 ? frame->offset : 0);
	return address ? formatted("%#llx", address) : formatted(UNKNOWN_FRAME);
}

char *cgroup_name(const struct catalog *catalog, __u64 id)
{
	const struct cgroup *cgroup = catalog_cgroup(catalog, id);

	if (cgroup && *cgroup->path)
		return formatted("%s", cgroup->path);
	return id ? formatted("[cgroup %llu]", id) : formatted("[none]");
}
