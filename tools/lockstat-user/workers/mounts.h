/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_MOUNTS_H
#define LOCKSTAT_MOUNTS_H

#include "model/objects.h"
#include "workers/helper.h"

/**
 * struct mount_message - a request to the helper for mounts, and also its reply
 * @id: the object's
 * @time: when the path was true, on the module's clock
 * @device: the filesystem's
 * @pid: a process that uses the filesystem, or 0
 * @flags: the object's; the reply may add OBJECT_MOUNTED and OBJECT_ELSEWHERE
 * @source: in the reply, the start of what has been mounted, such as "server:/export"
 * @path: from the filesystem's root, or empty for any mount point. The message ends with its NUL.
 */
struct mount_message {
	__u64 id;
	__u64 time;
	__u32 device;
	__u32 pid;
	__u32 flags;
	char source[32];
	char path[PATH_MAX + LOCKCON_MAX_PATH];
};

static inline size_t mount_message_size(const struct mount_message *message)
{
	return offsetof(struct mount_message, path) + strlen(message->path) + 1;
}

extern const struct helper_job mounts_job;

#endif /* LOCKSTAT_MOUNTS_H */
