// SPDX-License-Identifier: GPL-2.0
/* /dev/lockcon: a session for each open file. The uapi header has the protocol. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/uaccess.h>

#include "interfaces/access.h"
#include "interfaces/dev/dev.h"
#include "interfaces/dev/fetch.h"
#include "interfaces/dev/lookup.h"
#include "interfaces/dev/session.h"
#include "interfaces/waiters/user_stack.h"
#include "sinks/stream/stream.h"

/* Copies in a structure whose first field is its size, which was @least when the call was new. */
static int copy_sized(void *to, size_t size, size_t least, const void __user *from)
{
	u32 user_size;

	if (get_user(user_size, (const u32 __user *)from))
		return -EFAULT;
	if (user_size < least)
		return -EINVAL;
	if (user_size > LOCKCON_MAX_RECORD_SIZE)
		return -E2BIG;
	return copy_struct_from_user(to, size, from, user_size);
}

static long start(struct lockcon_session *session, const void __user *arg)
{
	struct lockcon_start start;

	return copy_sized(&start, sizeof(start), offsetofend(struct lockcon_start, config), arg) ?:
	       lockcon_session_start(session, &start);
}

static long fetch(struct lockcon_session *session, const void __user *arg)
{
	struct lockcon_fetch fetch;

	return copy_sized(&fetch, sizeof(fetch), offsetofend(struct lockcon_fetch, records), arg) ?:
	       lockcon_fetch(session, &fetch);
}

static long set_helpers(struct lockcon_session *session, const u32 __user *arg)
{
	u32 pids[LOCKCON_MAX_HELPERS];

	if (session->state == SESSION_NEW)
		return -EINVAL;
	if (copy_from_user(pids, arg, sizeof(pids)))
		return -EFAULT;
	lockcon_filter_leave_out_helpers(&session->rec.filter, pids);
	return 0;
}

static long dev_ioctl(struct file *file, unsigned int cmd, unsigned long value)
{
	void __user *arg = (void __user *)value;
	struct lockcon_session *session = file->private_data;
	/* Lockdown may have begun since the file was opened. */
	long err = lockcon_may_trace();

	if (err)
		return err;
	if (mutex_lock_killable(&session->mutex))
		return -EINTR;

	switch (cmd) {
	case LOCKCON_IOC_VERSION:
		err = put_user(LOCKCON_ABI_VERSION, (u32 __user *)arg);
		break;
	case LOCKCON_IOC_START2:
		err = start(session, arg);
		break;
	case LOCKCON_IOC_FETCH:
		err = fetch(session, arg);
		break;
	case LOCKCON_IOC_STOP:
		err = lockcon_session_stop(session);
		break;
	case LOCKCON_IOC_STATUS:
		err = lockcon_session_status(session, arg);
		break;
	case LOCKCON_IOC_SYMBOL:
		err = lockcon_lookup_symbol(arg, session->hidden);
		break;
	case LOCKCON_IOC_STACK:
		err = session->has_depot ? lockcon_lookup_stack(arg, session->hidden) : -ENOENT;
		break;
	case LOCKCON_IOC_PLACE:
		err = session->has_depot ? lockcon_lookup_place(arg, session->hidden) : -ENOENT;
		break;
	case LOCKCON_IOC_CGROUP:
		err = lockcon_lookup_cgroup(arg);
		break;
	case LOCKCON_IOC_FORGET:
		err = lockcon_session_forget(session);
		break;
	case LOCKCON_IOC_HELPERS:
		err = set_helpers(session, arg);
		break;
	case LOCKCON_IOC_USER_STACK:
		err = lockcon_waiter_user_stack(arg);
		break;
	default:
		err = -ENOTTY;
	}
	mutex_unlock(&session->mutex);
	return err;
}

/* A fetch never blocks, so every file but that of a running watch is always ready. */
static __poll_t dev_poll(struct file *file, poll_table *table)
{
	struct lockcon_session *session = file->private_data;
	__poll_t events = DEFAULT_POLLMASK;

	poll_wait(file, &session->readers, table);
	mutex_lock(&session->mutex);
	if (session->state == SESSION_STARTED && lockcon_session_is_watch(session))
		events = READ_ONCE(session->rec.stream->news) ? EPOLLIN | EPOLLRDNORM : 0;
	mutex_unlock(&session->mutex);
	return events;
}

static int dev_open(struct inode *inode, struct file *file)
{
	int err = lockcon_may_count() ?: lockcon_may_trace();

	if (err)
		return err;
	file->private_data = lockcon_session_new();
	return file->private_data ? stream_open(inode, file) : -ENOMEM;
}

static int dev_release(struct inode *inode, struct file *file)
{
	lockcon_session_free(file->private_data);
	return 0;
}

static const struct file_operations dev_fops = {
	.owner		= THIS_MODULE,
	.open		= dev_open,
	.release	= dev_release,
	.poll		= dev_poll,
	.unlocked_ioctl	= dev_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "lockcon",
	.fops	= &dev_fops,
	.mode	= 0600,
};

int __init lockcon_dev_init(void)
{
	return misc_register(&device);
}

void lockcon_dev_exit(void)
{
	misc_deregister(&device);
}
