/* SPDX-License-Identifier: GPL-2.0 */
/* The files, filesystems, sockets and processes that a profile's keys refer to. */
#ifndef LOCKSTAT_OBJECTS_H
#define LOCKSTAT_OBJECTS_H

#include <limits.h>
#include <stdbool.h>
#include <linux/lockcon.h>

#include "util/memory.h"

/* Once the objects take this many bytes, new ones go without a description. */
#define MAX_OBJECT_BYTES	(64 << 20)

/* These join the module's LOCKCON_OBJECT_* flags. Captures keep them. */
#define OBJECT_MOUNTED		0x10000	/* the path starts at a root, and not at its filesystem's */
#define OBJECT_ELSEWHERE	0x20000	/* that is the root of @pid, in another mount namespace */
#define OBJECT_UNANSWERED	0x40000	/* no helper has said where its filesystem is mounted */
#define OBJECT_NFS		0x80000	/* it is on a server */

/**
 * struct object_facts - the part of an object that has a fixed size
 * @id: as in struct lockcon_object
 * @inode: likewise
 * @device: likewise
 * @flags: with the flags above
 * @pid: as in struct lockcon_object
 * @size: of the object's data, in bytes
 * @name: as in struct lockcon_object; for a block device, its name in /dev if that is known
 */
struct object_facts {
	__u64 id;
	__u64 inode;
	__u32 device;
	__u32 flags;
	__u32 pid;
	__u32 size;
	char name[32];
};

/**
 * struct object - one object
 * @hh: among all
 * @facts: its id, and the other fields of a fixed size
 * @data: a NUL follows its @facts.size bytes
 * @path: of a file; a filesystem's mount point; or a socket's addresses in words. It may be empty.
 * @ancestors: of a process
 */
struct object {
	UT_hash_handle hh;
	struct object_facts facts;
	union {
		void *data;
		char *path;
		__u32 *ancestors;
	};
};

/* All zeroes when empty. */
struct objects {
	struct object *by_id;
	size_t bytes;
};

static inline enum lockcon_object_type object_type(__u64 id)
{
	return id & 0xff;
}

static inline __u32 process_pid(__u64 id)
{
	return id >> 32;
}

static inline bool is_on_filesystem(__u64 id)
{
	enum lockcon_object_type type = object_type(id);

	return type && type <= LOCKCON_OBJECT_JOURNAL && type != LOCKCON_OBJECT_DEVICE;
}

static inline bool is_whole_filesystem(__u64 id)
{
	return object_type(id) == LOCKCON_OBJECT_SUPERBLOCK ||
	       object_type(id) == LOCKCON_OBJECT_JOURNAL;
}

static inline bool has_owner(__u64 id)
{
	return object_type(id) >= LOCKCON_OBJECT_MM && object_type(id) <= LOCKCON_OBJECT_PROCESS;
}

/* A disk's own filesystem, and those of its first partitions, have these made-up ids. */
#define MAX_PARTITIONS		16

static inline __u64 filesystem_on(__u64 disk, unsigned int partition)
{
	return disk << 32 | partition << 8 | LOCKCON_OBJECT_SUPERBLOCK;
}

/* Likewise the block device under a filesystem that has a @device of its own, as a btrfs has. */
static inline __u64 device_under(__u64 device)
{
	return device << 32 | LOCKCON_OBJECT_DEVICE;
}

struct object *objects_find(const struct objects *objects, __u64 id);
struct object *objects_put(struct objects *objects, struct object_facts facts, const void *data);
size_t objects_nr_unanswered(const struct objects *objects);
void objects_free(struct objects *objects);

const char *object_type_name(__u64 id);
const char *object_struct_name(__u64 id);
char *object_text(const struct object *object);
bool is_in_process(const struct objects *objects, __u64 process, __u64 pid);

#endif /* LOCKSTAT_OBJECTS_H */
