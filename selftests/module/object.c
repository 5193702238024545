// SPDX-License-Identifier: GPL-2.0
/*
 * Steps of chain.c that take the locks of real objects. Most are those of the file that the
 * caller has open as descriptor 9:
 *
 *	I	its inode's i_rwsem		U	its superblock's s_umount
 *	O	its f_pos_lock			A	its address_space's invalidate_lock
 *	F	the lock of its first folio	M	the mmap_lock of the process among=
 *	S	a mutex in a false superblock	N	the i_rwsem of a false inode
 *	Z	the i_rwsem of a znode
 *
 * The false objects are copies of the file's real ones, in slab objects of the same sizes. The
 * znode is a copy that does pass for an inode, in a cache that is named as OpenZFS names its own.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "traffic.h"

#define OBJECT_FD 9

static DEFINE_MUTEX(decoys_mutex);
static struct super_block *false_sb;
static struct inode *false_inode;
static struct kmem_cache *false_inodes;
static struct inode *znode;
static struct kmem_cache *znodes;

static void make_decoys(const struct inode *inode)
{
	mutex_lock(&decoys_mutex);
	if (!false_sb) {
		false_sb = kmemdup(inode->i_sb, sizeof(*false_sb), GFP_KERNEL | __GFP_NOFAIL);
		mutex_init(&false_sb->s_vfs_rename_mutex);
		false_inode = kmem_cache_alloc(false_inodes, GFP_KERNEL | __GFP_NOFAIL);
		memcpy(false_inode, inode, sizeof(*inode));
		init_rwsem(&false_inode->i_rwsem);
		znode = kmem_cache_alloc(znodes, GFP_KERNEL | __GFP_NOFAIL);
		memcpy(znode, inode, sizeof(*inode));
		init_rwsem(&znode->i_rwsem);
		znode->i_data.host = znode;
	}
	mutex_unlock(&decoys_mutex);
}

static noinline int traffic_lock_mm(pid_t pid, void **held)
{
	struct pid *found = find_get_pid(pid ?: task_tgid_vnr(current));
	struct task_struct *task = get_pid_task(found, PIDTYPE_PID);
	struct mm_struct *mm = task ? get_task_mm(task) : NULL;

	put_pid(found);
	if (task)
		put_task_struct(task);
	if (!mm)
		return -ESRCH;
	/* The process may exit meanwhile, and then its exit waits for the lock. */
	mmgrab(mm);
	mmput(mm);
	down_write(&mm->mmap_lock);
	*held = mm;
	return 0;
}

static noinline int traffic_lock_file(char step, struct file *file, void **held)
{
	struct inode *inode = file_inode(file);
	struct folio *folio;

	switch (step) {
	case 'I':
		return down_write_killable(&inode->i_rwsem);
	case 'U':
		return down_write_killable(&inode->i_sb->s_umount);
	case 'O':
		/* The caller is in write(), which takes such a lock before those that it holds. */
		return mutex_lock_killable_nested(&file->f_pos_lock, SINGLE_DEPTH_NESTING);
	case 'A':
		return down_write_killable(&file->f_mapping->invalidate_lock);
	case 'F':
		folio = filemap_lock_folio(file->f_mapping, 0);
		*held = folio;
		return IS_ERR_OR_NULL(folio) ? -ENOENT : 0;
	case 'S':
		make_decoys(inode);
		return mutex_lock_killable(&false_sb->s_vfs_rename_mutex);
	case 'N':
		make_decoys(inode);
		return down_write_killable(&false_inode->i_rwsem);
	case 'Z':
		make_decoys(inode);
		/* The copy may have been made from an earlier file. */
		znode->i_sb = inode->i_sb;
		znode->i_ino = inode->i_ino;
		INIT_HLIST_HEAD(&znode->i_dentry);
		return down_write_killable(&znode->i_rwsem);
	}
	return -EINVAL;
}

/* *@held is for traffic_object_undo(). The caller keeps its descriptor open until then. */
int traffic_object_step(char step, const struct traffic_request *req, void **held)
{
	struct file *file = step == 'M' ? NULL : fget(OBJECT_FD);
	int err;

	if (!file)
		return step == 'M' ? traffic_lock_mm(req->among, held) : -EBADF;
	*held = file;
	err = traffic_lock_file(step, file, held);
	fput(file);
	return err;
}

noinline void traffic_object_undo(char step, void *held)
{
	struct file *file = held;

	switch (step) {
	case 'I':
		up_write(&file_inode(file)->i_rwsem);
		break;
	case 'U':
		up_write(&file_inode(file)->i_sb->s_umount);
		break;
	case 'O':
		mutex_unlock(&file->f_pos_lock);
		break;
	case 'A':
		up_write(&file->f_mapping->invalidate_lock);
		break;
	case 'F':
		folio_unlock(held);
		folio_put(held);
		break;
	case 'M':
		up_write(&((struct mm_struct *)held)->mmap_lock);
		mmdrop(held);
		break;
	case 'S':
		mutex_unlock(&false_sb->s_vfs_rename_mutex);
		break;
	case 'N':
		up_write(&false_inode->i_rwsem);
		break;
	case 'Z':
		up_write(&znode->i_rwsem);
		break;
	}
}

/* A cache with a constructor is never merged with another, and so keeps its name. */
static void construct(void *object)
{
}

int traffic_object_init(void)
{
	false_inodes = kmem_cache_create("false_inode_cache", sizeof(struct inode), 0, 0,
					 construct);
	znodes = kmem_cache_create("traffic_znode_cache", sizeof(struct inode), 0, 0, construct);
	return false_inodes && znodes ? 0 : -ENOMEM;
}

void traffic_object_exit(void)
{
	kfree(false_sb);
	if (false_inode)
		kmem_cache_free(false_inodes, false_inode);
	if (znode)
		kmem_cache_free(znodes, znode);
	kmem_cache_destroy(false_inodes);
	kmem_cache_destroy(znodes);
}
