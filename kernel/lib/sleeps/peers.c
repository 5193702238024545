// SPDX-License-Identifier: GPL-2.0
/*
 * Finds what a sleeper waits on, and the file at the other end.
 *
 * The sleeper's system call holds a reference to its file, and so to the inode and the superblock.
 * But another thread may close the descriptor, and the sleep may end. So everything here is read
 * with peek.h, and the caller believes an answer only if the task has slept throughout.
 */
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/major.h>
#include <linux/miscdevice.h>
#include <linux/tty.h>
#include <linux/unistd.h>
#include <net/af_unix.h>
#ifdef HAVE_FILELOCK_H
#include <linux/filelock.h>
#endif

#include "lib/objects/awaited.h"
#include "lib/objects/identify.h"
#include "lib/objects/peek.h"
#include "lib/sleeps/peers.h"
#include "lib/unwind/stack_search.h"
#include "lib/unwind/task_stack.h"
#include "lib/user/call.h"

#define MAX_BLOCKERS	64
#define MAX_STACK_WORDS	256
#define FUSE_WORDS	4	/* at the start of a structure of FUSE's */
#define PTMX_MINOR	2

struct lockcon_descriptors lockcon_descriptors_of(const struct task_struct *task)
{
	struct files_struct *files = READ_ONCE(task->files);
	struct lockcon_descriptors table;
	struct fdtable __rcu *current_table;
	struct fdtable *fdt;

	if (!virt_addr_valid(files) || !lockcon_peek(current_table, files->fdt))
		return (struct lockcon_descriptors){};
	fdt = unrcu_pointer(current_table);
	if (!virt_addr_valid(fdt) || !lockcon_peek(table.nr, fdt->max_fds) ||
	    !lockcon_peek(table.files, fdt->fd))
		table.nr = 0;
	return table;
}

/* NULL if @fd is not open, or if the table is so large that it is outside the direct map. */
const struct file *lockcon_file_at(const struct lockcon_descriptors *table, unsigned int fd)
{
	struct file *file;

	return fd < table->nr && virt_addr_valid(table->files + fd) &&
	       lockcon_peek_bytes(&file, table->files + fd, sizeof(file)) && file &&
	       virt_addr_valid(file) ? file : NULL;
}

static const struct file *file_of_call(struct task_struct *task)
{
	struct lockcon_descriptors table = lockcon_descriptors_of(task);

	return lockcon_file_at(&table, lockcon_descriptor_of_call(task));
}

static bool has_format(const struct lockcon_found *found, umode_t format)
{
	umode_t mode;

	return found->type && lockcon_peek(mode, found->inode->i_mode) && (mode & S_IFMT) == format;
}

static bool is_same_file(const struct file *file, const void *other)
{
	return file == other;
}

/* The first word of the private data of @file, if that is the character device @device. */
static const void *const *data_of_device(const struct file *file, dev_t device)
{
	struct inode *inode;
	umode_t mode;
	dev_t number;
	void *data;

	return lockcon_follow(inode, file->f_inode) && lockcon_peek(number, inode->i_rdev) &&
	       number == device && lockcon_peek(mode, inode->i_mode) && S_ISCHR(mode) &&
	       lockcon_follow(data, file->private_data) ? data : NULL;
}

/* The regular file or the block device that the call is about. */
void lockcon_find_file(struct task_struct *task, struct lockcon_found *found,
		       struct lockcon_peer *peer)
{
	lockcon_identify_file(found, file_of_call(task));
	if (!has_format(found, S_IFREG) && !has_format(found, S_IFBLK))
		found->type = LOCKCON_OBJECT_NONE;
}

/* A request is blocked by a granted lock, or by another request that is. */
static const struct lockcon_file_lock *blocker_of(const struct wait_queue_head *queue)
{
	const struct lockcon_file_lock *lock = (const void *)queue -
					       offsetof(struct lockcon_file_lock, lockcon_fl(wait));
	struct lockcon_file_lock *blocker;
	unsigned int depth;

	for (depth = 0; depth < MAX_BLOCKERS && lockcon_peek(blocker, lock->lockcon_fl(blocker));
	     depth++, lock = blocker) {
		if (!blocker)
			return depth ? lock : NULL;
		if (!virt_addr_valid(blocker))
			break;
	}
	return NULL;
}

/* A request of flock() is on its task's stack. It conflicts with every lock that it waits for. */
static const struct lockcon_file_lock *first_flock(const struct inode *inode)
{
	struct file_lock_context *context;
	struct list_head *first;

	if (!lockcon_follow(context, inode->i_flctx) ||
	    !lockcon_follow(first, context->flc_flock.next) || first == &context->flc_flock)
		return NULL;
	return container_of(first, struct lockcon_file_lock, lockcon_fl(list));
}

void lockcon_find_file_lock(struct task_struct *task, struct lockcon_found *found,
			    struct lockcon_peer *peer)
{
	const struct wait_queue_head *queue = lockcon_queue_of_sleeper(task);
	const struct lockcon_file_lock *lock = queue ? blocker_of(queue) : NULL;
	struct file *held;
	pid_t pid;

	lockcon_identify_file(found, file_of_call(task));
	if (!lock && found->type && lockcon_call_of(task) == (__NR_flock | LOCKCON_CALL_NATIVE))
		lock = first_flock(found->inode);
	if (!lock || !lockcon_follow(held, lock->lockcon_fl(file)) ||
	    !lockcon_peek_bytes(&pid, &lock->lockcon_fl(pid), sizeof(pid)))
		return;
	/* A call that breaks a lease, such as open(), has no descriptor yet. */
	if (!found->type)
		lockcon_identify_file(found, held);
	*peer = (struct lockcon_peer){ is_same_file, held, pid };
}

/* A stack has stale words, so there is an answer only if all of its inodes agree. */
static unsigned int search_for_filesystem(struct task_struct *task, unsigned long *arg,
					  unsigned int magic)
{
	const unsigned long *end, *word = lockcon_stack_in_use(task, &end);
	struct lockcon_found *found = (void *)arg;
	const struct super_block *first = NULL;

	for (end = min(end, word + MAX_STACK_WORDS); word < end; word++) {
		if (!lockcon_identify_filesystem(found, READ_ONCE_NOCHECK(*word), magic))
			continue;
		if (first && first != found->sb)
			return false;
		first = found->sb;
	}
	found->sb = first;
	return !!first;
}

/* A request is in a private structure. The call's file, or else the stack, leads to its inode. */
static bool find_filesystem(struct task_struct *task, struct lockcon_found *found, u32 magic)
{
	const struct file *file = file_of_call(task);
	struct inode *inode;

	if ((file && lockcon_peek(inode, file->f_inode) &&
	     lockcon_identify_filesystem(found, (unsigned long)inode, magic)) ||
	    lockcon_with_stack_pinned(search_for_filesystem, task, (void *)found, magic))
		return true;
	found->type = LOCKCON_OBJECT_NONE;
	return false;
}

static bool points_to(const void *const *words, const void *target)
{
	const void *word;
	unsigned int i;

	for (i = 0; i < FUSE_WORDS && lockcon_peek(word, words[i]); i++)
		if (word == target)
			return true;
	return false;
}

/* An open /dev/fuse leads to its connection near its start: directly, or by way of a channel. */
static bool serves(const struct file *file, const void *connection)
{
	const void *const *words = data_of_device(file, MKDEV(MISC_MAJOR, FUSE_MINOR));
	const void *word;
	unsigned int i;

	for (i = 0; words && i < FUSE_WORDS && lockcon_peek(word, words[i]); i++)
		if (word == connection || (virt_addr_valid(word) && points_to(word, connection)))
			return true;
	return false;
}

/* The private data of a FUSE superblock starts with a pointer to its connection. */
static void find_daemon(const struct super_block *sb, struct lockcon_peer *peer)
{
	void *mount, *connection;

	if (lockcon_follow(mount, sb->s_fs_info) && lockcon_follow(connection, *(void **)mount))
		*peer = (struct lockcon_peer){ serves, connection };
}

void lockcon_find_fuse(struct task_struct *task, struct lockcon_found *found,
		       struct lockcon_peer *peer)
{
	if (find_filesystem(task, found, FUSE_SUPER_MAGIC))
		find_daemon(found->sb, peer);
}

/* For a @folio that is being read or written back. Returns whether a FUSE daemon is to do that. */
bool lockcon_find_fuse_of_folio(unsigned long folio, struct lockcon_peer *peer)
{
	struct lockcon_found found = {};

	lockcon_identify_folio(&found, folio);
	if (lockcon_identify_filesystem(&found, (unsigned long)found.inode, FUSE_SUPER_MAGIC))
		find_daemon(found.sb, peer);
	return peer->is_it;
}

void lockcon_find_nfs(struct task_struct *task, struct lockcon_found *found,
		      struct lockcon_peer *peer)
{
	find_filesystem(task, found, NFS_SUPER_MAGIC);
}

static bool reads_from(const struct file *file, const void *pipe)
{
	struct inode *inode;
	fmode_t mode;

	return lockcon_peek(inode, file->f_inode) && inode == pipe &&
	       lockcon_peek(mode, file->f_mode) && mode & FMODE_READ;
}

void lockcon_find_pipe(struct task_struct *task, struct lockcon_found *found,
		       struct lockcon_peer *peer)
{
	lockcon_identify_file(found, file_of_call(task));
	if (has_format(found, S_IFIFO))
		*peer = (struct lockcon_peer){ reads_from, found->inode };
	else
		found->type = LOCKCON_OBJECT_NONE;
}

/* Only the peer of a Unix socket is known to be on this machine. */
void lockcon_find_socket(struct task_struct *task, struct lockcon_found *found,
			 struct lockcon_peer *peer)
{
	struct socket *socket;
	unsigned short family;
	struct sock *other;
	struct file *file;

	lockcon_identify_file(found, file_of_call(task));
	if (found->type != LOCKCON_OBJECT_SOCKET)
		found->type = LOCKCON_OBJECT_NONE;
	else if (lockcon_peek(family, found->sk->sk_family) && family == AF_UNIX &&
		 lockcon_follow(other, ((const struct unix_sock *)found->sk)->peer) &&
		 lockcon_follow(socket, other->sk_socket) && lockcon_follow(file, socket->file))
		*peer = (struct lockcon_peer){ is_same_file, file };
}

static bool is_master(const struct file *file, const void *master)
{
	const struct tty_file_private *data =
		(const void *)data_of_device(file, MKDEV(TTYAUX_MAJOR, PTMX_MINOR));
	struct tty_struct *tty;

	return data && lockcon_peek(tty, data->tty) && tty == master;
}

/* A serial line has no other end here, but a pseudoterminal has. */
void lockcon_find_terminal(struct task_struct *task, struct lockcon_found *found,
			   struct lockcon_peer *peer)
{
	const struct file *file = file_of_call(task);
	struct tty_struct *tty, *master;
	void *data;

	lockcon_identify_file(found, file);
	if (!has_format(found, S_IFCHR))
		found->type = LOCKCON_OBJECT_NONE;
	else if (lockcon_follow(data, file->private_data) &&
		 lockcon_follow(tty, ((struct tty_file_private *)data)->tty) &&
		 lockcon_follow(master, tty->link))
		*peer = (struct lockcon_peer){ is_master, master };
}
