// SPDX-License-Identifier: GPL-2.0
/*
 * Copies a file's path without a lock. dentry_path_raw() will not do: it needs a reference to the
 * dentry, and it takes rename_lock if a rename gets in its way.
 *
 * Dentries that have paths, and their names, are freed only after an RCU grace period. So a dentry
 * that its inode listed during this read-side section is still a dentry, and so are its ancestors.
 * The sequence count of rename_lock shows whether any name or parent has changed meanwhile. If one
 * has, a name may have been copied with the length of another, so the copy is wiped.
 */
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/hash.h>

#include "lib/objects/path.h"
#include "lib/objects/peek.h"

#define MAX_DEPTH	128
#define MAX_TRIES	3

/* On PREEMPT_RT, reading the outer count would wait for the lock. */
#define RENAMES		(&rename_lock.seqcount.seqcount)

static const struct dentry *first_alias(const struct inode *inode)
{
	const struct dentry *dentry;
	struct hlist_node *first;
	struct inode *back;

	if (!lockcon_follow(first, inode->i_dentry.first))
		return NULL;
	dentry = hlist_entry(first, struct dentry, lockcon_d_alias);
	return lockcon_peek(back, dentry->d_inode) && back == inode ? dentry : NULL;
}

/* Puts the path at the end of @buffer, and returns its start; NULL if it has none that fits. */
static char *walk_up(const struct dentry *dentry, const struct dentry *root, char *buffer)
{
	char *start = buffer + LOCKCON_MAX_PATH - 1;
	const unsigned char *name;
	struct dentry *parent;
	unsigned int depth;
	u32 length;

	*start = '\0';
	for (depth = 0; dentry != root; dentry = parent) {
		if (++depth > MAX_DEPTH || !lockcon_follow(parent, dentry->d_parent) ||
		    parent == dentry || !lockcon_follow(name, dentry->d_name.name) ||
		    !lockcon_peek(length, dentry->d_name.len) || length >= start - buffer)
			return NULL;
		start -= length;
		if (copy_from_kernel_nofault(start, name, length))
			return NULL;
		*--start = '/';
	}
	if (!depth)
		*--start = '/';
	return start;
}

/*
 * Combines the hashes of the names in the path of @found, which has a dentry or an inode. Needs
 * RCU. A rename meanwhile may give a hash of neither path, which only makes one more object.
 */
u64 lockcon_hash_path(const struct lockcon_found *found)
{
	const struct dentry *dentry = found->dentry ?: first_alias(found->inode);
	struct dentry *parent;
	unsigned int depth;
	u64 hash = 0, name;

	for (depth = 0; dentry && depth < MAX_DEPTH; depth++, dentry = parent) {
		if (!lockcon_follow(parent, dentry->d_parent) || parent == dentry ||
		    !lockcon_peek(name, dentry->d_name.hash_len))
			break;
		hash = (hash + name) * GOLDEN_RATIO_64;
	}
	return hash;
}

static bool is_deleted(const struct dentry *dentry)
{
	struct hlist_bl_node **hashed;
	struct inode *inode;

	/* A dentry that is being looked up is not hashed either, but has no inode yet. */
	return lockcon_peek(hashed, dentry->d_hash.pprev) && !hashed &&
	       lockcon_peek(inode, dentry->d_inode) && inode;
}

/* Returns the size of the path with its NUL, or 0. The rest of the buffer may hold anything. */
static size_t copy_once(const struct lockcon_found *found, struct lockcon_object *object)
{
	const struct dentry *dentry = found->dentry ?: first_alias(found->inode);
	struct dentry *root;
	char *start;
	size_t size;

	if (!dentry || !lockcon_follow(root, found->sb->s_root))
		return 0;
	start = walk_up(dentry, root, object->path);
	/* The dentry of a pipe, a socket or a memfd is freed at once, and may be a file's now. */
	if (!start || (!found->dentry && first_alias(found->inode) != dentry))
		return 0;

	size = object->path + LOCKCON_MAX_PATH - start;
	memmove(object->path, start, size);
	object->flags = dentry != root && is_deleted(dentry) ? LOCKCON_OBJECT_DELETED : 0;
	return size;
}

/*
 * Sets the path and the flags of @object from @found, which has a dentry or an inode. Needs RCU.
 * If renames keep getting in the way, leaves the path empty and returns false.
 */
bool lockcon_copy_path(const struct lockcon_found *found, struct lockcon_object *object)
{
	unsigned int tries, sequence;
	bool steady = false;
	size_t size = 0;

	for (tries = 0; !steady && tries < MAX_TRIES; tries++) {
		/* This does not wait for a writer, which may be the code that was interrupted. */
		sequence = raw_seqcount_begin(RENAMES);
		size = copy_once(found, object);
		steady = !read_seqcount_retry(RENAMES, sequence);
	}
	if (!steady || !size) {
		size = 0;
		object->flags = 0;
	}
	memset(object->path + size, 0, LOCKCON_MAX_PATH - size);
	return steady;
}
