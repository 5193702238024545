/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_OBJECTS_IDENTIFY_H
#define LOCKCON_OBJECTS_IDENTIFY_H

#include <linux/lockcon.h>

#include "lib/naming/slab_object.h"

struct dentry;
struct file;
struct inode;
struct lockcon_owners;
struct sock;
struct super_block;
struct task_struct;

/**
 * struct lockcon_found - an object whose type is proven; it may be read only with peek.h
 * @type: an enum lockcon_object_type
 * @sb: its filesystem, or NULL
 * @inode: its inode, or NULL
 * @dentry: its dentry, or NULL
 * @sk: its socket, or NULL
 * @owner: its process, or NULL. RCU keeps this alive, so it may be read directly.
 * @slab: the slab object, or zeroes if that has not been looked up or there is none
 */
struct lockcon_found {
	enum lockcon_object_type type;
	const struct super_block *sb;
	const struct inode *inode;
	const struct dentry *dentry;
	const struct sock *sk;
	struct task_struct *owner;
	union lockcon_slab_object slab;
};

/* These fill in @found, which is all zeroes. They are safe in any context, and need RCU. */
void lockcon_identify(struct lockcon_found *found, unsigned long address,
		      struct task_struct *waiter, struct lockcon_owners *owners,
		      const struct lockcon_lease *lease);
void lockcon_identify_folio(struct lockcon_found *found, unsigned long folio);
void lockcon_identify_file(struct lockcon_found *found, const struct file *file);
bool lockcon_identify_filesystem(struct lockcon_found *found, unsigned long word, u32 magic);

#endif /* LOCKCON_OBJECTS_IDENTIFY_H */
