// SPDX-License-Identifier: GPL-2.0
/* How cgroups are mounted where lockstat runs. */
#include <mntent.h>
#include <string.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "live/cgroups.h"
#include "util/memory.h"

#define USUAL_MOUNT_POINT "/sys/fs/cgroup"

/* Reading the list of mounts takes namespace_sem, which may be the lock that is stuck. */
static bool is_v2_in_usual_place(void)
{
	struct statfs filesystem;

	return !statfs(USUAL_MOUNT_POINT, &filesystem) && filesystem.f_type == CGROUP2_SUPER_MAGIC;
}

static char *first_mount_of(const char *type)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *path = NULL;

	while (mounts && !path && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, type))
			path = formatted("%s", mount->mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
	return path;
}

/* Returns where cgroup2 is mounted, or NULL. The caller frees the string. */
char *cgroup_mount_point(void)
{
	return is_v2_in_usual_place() ? formatted(USUAL_MOUNT_POINT) : first_mount_of("cgroup2");
}

/* Whether tasks are grouped by version 1, alone or with version 2 mounted beside it. */
bool cgroup_v1_in_use(void)
{
	char *path = is_v2_in_usual_place() ? NULL : first_mount_of("cgroup");
	bool found = path;

	free(path);
	return found;
}

/* A cgroup's id is its inode number. Returns 0 if @path is no folder. */
__u64 cgroup_id_at(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode) ? status.st_ino : 0;
}
