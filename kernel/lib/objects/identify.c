// SPDX-License-Identifier: GPL-2.0
/*
 * Tells what kind of object an address lies in.
 *
 * A slab cache holds objects of many types, so its name proves little. Each type is proven by an
 * invariant that a live object of that type keeps, most often a path of pointers that leads back
 * to the object. An object of another type would have to hold its own address, or the address
 * of something that does, at just the right offset.
 *
 * The address is that of a lock or a wait queue which is in use, so the object around it is
 * alive. Whatever the object points to is checked again by the next pointer on the path.
 */
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/jbd2.h>
#include <linux/magic.h>
#include <linux/memory_hotplug.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <net/sock.h>

#include "lib/naming/role.h"
#include "lib/objects/identify.h"
#include "lib/objects/owners.h"
#include "lib/objects/peek.h"

#define LARGEST_INODE	SZ_4K	/* with its filesystem's own fields */

/* Where the inode last lay in an object of each size, in words. Only a hint, so races are fine. */
static u16 inode_hints[LARGEST_INODE / sizeof(long)];

/* An inode's own address_space points back to it. */
static bool take_inode(struct lockcon_found *found, const struct inode *inode)
{
	struct super_block *sb;
	struct inode *host;
	umode_t mode;

	if (!lockcon_peek(host, inode->i_data.host) || host != inode ||
	    !lockcon_follow(sb, inode->i_sb) || !lockcon_peek(mode, inode->i_mode))
		return false;
	found->type = S_ISBLK(mode) ? LOCKCON_OBJECT_DEVICE : LOCKCON_OBJECT_INODE;
	found->inode = inode;
	found->sb = sb;
	return true;
}

/* OpenZFS calls its inodes znodes. */
static bool is_inode_cache(const char *name)
{
	return strstr(name, "inode") || strstr(name, "znode") || !strcmp(name, "bdev_cache");
}

/* A filesystem puts the inode anywhere in a structure of its own, whose locks are the file's. */
static bool take_inode_within(struct lockcon_found *found, const unsigned long *object)
{
	const union lockcon_slab_object *slab = &found->slab;
	unsigned int last, at;
	u16 *hint;

	/* In another cache, a page that once held inodes may still have their remains. */
	if (slab->size < sizeof(struct inode) || slab->size >= LARGEST_INODE ||
	    !is_inode_cache(slab->cache))
		return false;

	hint = &inode_hints[slab->size / sizeof(long)];
	if (take_inode(found, (const void *)&object[READ_ONCE(*hint)]))
		return true;
	last = (slab->size - sizeof(struct inode)) / sizeof(long);
	for (at = 0; at <= last; at++) {
		if (take_inode(found, (const void *)&object[at])) {
			WRITE_ONCE(*hint, at);
			return true;
		}
	}
	return false;
}

/* A mounted superblock's root dentry points back to it, and is its own parent. */
static bool is_superblock(const struct super_block *sb)
{
	struct dentry *root, *parent;
	struct super_block *back;

	return lockcon_follow(root, sb->s_root) && lockcon_peek(back, root->d_sb) && back == sb &&
	       lockcon_peek(parent, root->d_parent) && parent == root;
}

static bool take_superblock(struct lockcon_found *found, const struct super_block *sb)
{
	found->sb = is_superblock(sb) ? sb : NULL;
	return found->sb;
}

/* A dentry and its parent are on one superblock. */
static bool take_dentry(struct lockcon_found *found, const struct dentry *dentry)
{
	struct super_block *sb, *parents;
	struct dentry *parent;
	int count;

	/* A dentry that has been killed no longer keeps its parent alive. */
	if (!lockcon_peek(count, dentry->d_lockref.count) || count < 0)
		return false;
	if (!lockcon_follow(sb, dentry->d_sb) || !lockcon_follow(parent, dentry->d_parent) ||
	    !lockcon_peek(parents, parent->d_sb) || parents != sb || !take_superblock(found, sb))
		return false;
	found->dentry = dentry;
	return true;
}

/* An open file has its inode twice: directly, and through its dentry. */
static bool take_file(struct lockcon_found *found, const struct file *file)
{
	struct inode *inode, *dentrys;
	struct dentry *dentry;

	if (!lockcon_follow(inode, file->f_inode) || !lockcon_follow(dentry, file->f_path.dentry) ||
	    !lockcon_peek(dentrys, dentry->d_inode) || dentrys != inode ||
	    !take_inode(found, inode))
		return false;
	found->dentry = dentry;
	return true;
}

/* A journal has its superblock on disk twice, too. That of ext4 points to its filesystem. */
static bool take_journal(struct lockcon_found *found, const void *object)
{
#if IS_ENABLED(CONFIG_JBD2)
	const journal_t *journal = object;
	journal_superblock_t *on_disk;
	struct buffer_head *buffer;
	void *sb;
	char *data;

	return lockcon_follow(buffer, journal->j_sb_buffer) &&
	       lockcon_follow(on_disk, journal->j_superblock) &&
	       lockcon_peek(data, buffer->b_data) && data == (char *)on_disk &&
	       lockcon_follow(sb, journal->j_private) && take_superblock(found, sb);
#else
	return false;
#endif
}

/* A socket that a process has open points back to it, and lies beside its inode. */
static bool take_socket(struct lockcon_found *found, const struct sock *sk)
{
	struct socket *socket;
	struct sock *back;

	if (!lockcon_follow(socket, sk->sk_socket) || !lockcon_peek(back, socket->sk) ||
	    back != sk || !take_inode(found, SOCK_INODE(socket)))
		return false;
	found->sk = sk;
	return true;
}

/* kmalloc() rounds up to less than twice the size, and other caches to a cache line at most. */
#define fits(slab, type) ((slab)->offset < sizeof(type) && (slab)->size >= sizeof(type) && \
			  (slab)->size < 2 * sizeof(type))

static enum lockcon_object_type type_in_slab(struct lockcon_found *found, const void *object)
{
	const union lockcon_slab_object *slab = &found->slab;

	if (take_inode_within(found, object))
		return found->type;
	if (!strcmp(slab->cache, "page->ptl"))
		return LOCKCON_OBJECT_PAGE_TABLE;
	if (slab->size == sizeof(struct dentry) &&
	    lockcon_within(slab->offset, ((struct dentry *)0)->d_lockref) &&
	    take_dentry(found, object))
		return LOCKCON_OBJECT_DENTRY;
	if (fits(slab, struct file) && take_file(found, object))
		return LOCKCON_OBJECT_FILE;
	if (fits(slab, struct super_block) && take_superblock(found, object))
		return LOCKCON_OBJECT_SUPERBLOCK;
	if (fits(slab, journal_t) && take_journal(found, object))
		return LOCKCON_OBJECT_JOURNAL;
	if (slab->size >= sizeof(struct sock) && take_socket(found, object))
		return LOCKCON_OBJECT_SOCKET;
	return LOCKCON_OBJECT_NONE;
}

/* The struct page that @address lies in, or NULL. It stays while its memory is online. */
static struct page *page_around(unsigned long address)
{
	unsigned long pfn;

	/* Only in this memory model do all the struct pages make one array. */
	if (!IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP))
		return NULL;
	pfn = (address - (unsigned long)pfn_to_page(0)) / sizeof(struct page);
	return pfn_valid(pfn) ? pfn_to_page(pfn) : NULL;
}

/**
 * lockcon_identify - find the object that a lock or a wait queue is part of
 * @found: receives the answer, which counts only if @lease holds afterwards
 * @address: of the lock or the queue
 * @waiter: a task that may own the object
 * @owners: the other processes that may, or NULL
 * @lease: NULL if the current context holds or waits for the lock
 */
void lockcon_identify(struct lockcon_found *found, unsigned long address,
		      struct task_struct *waiter, struct lockcon_owners *owners,
		      const struct lockcon_lease *lease)
{
	struct page *page;

	found->type = lockcon_part_of(waiter, address);
	if (found->type) {
		found->owner = waiter;
	} else if (lockcon_slab_object_find((void *)address, &found->slab, lease)) {
		unsigned long object = address - found->slab.offset;

		found->type = type_in_slab(found, (void *)object);
		if (!found->type && owners)
			found->owner = lockcon_owner_find(owners, object, &found->slab);
		if (found->owner)
			found->type = lockcon_part_of(found->owner, object);
	} else {
		page = page_around(address);
		/* A page that holds a page table has one lock, and stays one while that is used. */
		if (page && data_race(PageTable(page)))
			found->type = LOCKCON_OBJECT_PAGE_TABLE;
	}
}

/* In the other memory models, the struct pages are in the direct map. */
static bool could_be_folio(unsigned long address)
{
	if (!IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP))
		return virt_addr_valid((void *)address);
	return address && (unsigned long)page_around(address) == address;
}

/*
 * Finds the file or the block device that @folio caches. A task must be waiting on the folio. A
 * file of NFS has no path from its superblock's root, so its filesystem stands for it.
 */
void lockcon_identify_folio(struct lockcon_found *found, unsigned long folio)
{
	struct address_space *mapping;
	struct inode *inode;

	/* Anonymous memory has flags in the low bits of the pointer. */
	if (could_be_folio(folio) && lockcon_follow(mapping, ((struct folio *)folio)->mapping) &&
	    IS_ALIGNED((unsigned long)mapping, sizeof(long)) &&
	    lockcon_follow(inode, mapping->host) && mapping == &inode->i_data &&
	    !lockcon_identify_filesystem(found, (unsigned long)inode, NFS_SUPER_MAGIC))
		take_inode(found, inode);
}

/* Finds the socket, the block device or else the file that is open as @file, which may be NULL. */
void lockcon_identify_file(struct lockcon_found *found, const struct file *file)
{
	struct sock *sk;
	umode_t mode;

	if (!file || !take_file(found, file) || !lockcon_peek(mode, found->inode->i_mode))
		found->type = LOCKCON_OBJECT_NONE;
	else if (S_ISSOCK(mode) && lockcon_follow(sk, SOCKET_I((struct inode *)found->inode)->sk) &&
		 take_socket(found, sk))
		found->type = LOCKCON_OBJECT_SOCKET;
	else if (found->type == LOCKCON_OBJECT_INODE)
		found->type = LOCKCON_OBJECT_FILE;
}

/* Finds the filesystem of @word, if that is the address of an inode on one of the type @magic. */
bool lockcon_identify_filesystem(struct lockcon_found *found, unsigned long word, u32 magic)
{
	struct lockcon_found inode;
	unsigned long its_magic;

	/* A stale word may point into memory that is offline, whose struct pages are poisoned. */
	if (!IS_ALIGNED(word, sizeof(long)) || !virt_addr_valid((void *)word) ||
	    !pfn_to_online_page(PHYS_PFN(__pa(word))) ||
	    !PageSlab(virt_to_head_page((void *)word)) || !take_inode(&inode, (void *)word) ||
	    !lockcon_peek(its_magic, inode.sb->s_magic) || its_magic != magic ||
	    !take_superblock(found, inode.sb))
		return false;
	found->type = LOCKCON_OBJECT_SUPERBLOCK;
	return true;
}
