// SPDX-License-Identifier: GPL-2.0
/* How cgroups are mounted where lockstat runs. */
#include <mntent.h>
#include <string.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "device/cgroups.h"
#include "util/memory.h"

#define USUAL_MOUNT_POINT "/sys/fs/cgroup"

/* Reading the list of mounts takes namespace_sem, which may be the lock that is stuck. */
static bool is_v2_in_usual_place(void)
{
	struct statfs filesystem;

	return !statfs(USUAL_MOUNT_POINT, &filesystem) && filesystem.f_type == CGROUP2_SUPER_MAGIC;
}

/* With an @option, the mount must have that option too. */
static char *first_mount_of(const char *type, const char *option)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *path = NULL;

	while (mounts && !path && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, type) && (!option || hasmntopt(mount, option)))
			path = formatted("%s", mount->mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
	return path;
}

/* Returns where cgroup2 is mounted, or NULL. The caller frees the string. */
char *cgroup_mount_point(void)
{
	return is_v2_in_usual_place() ? formatted(USUAL_MOUNT_POINT) :
					first_mount_of("cgroup2", NULL);
}

/* With the cpu or memory controller on version 1, services are grouped there and not in 2. */
bool cgroup_v1_has_controllers(void)
{
	char *path = first_mount_of("cgroup", "cpu") ?: first_mount_of("cgroup", "memory");
	bool found = path;

	free(path);
	return found;
}

/* Whether any hierarchy of version 1 is mounted, on a machine that is not all of version 2. */
bool cgroup_v1_in_use(void)
{
	char *path = is_v2_in_usual_place() ? NULL : first_mount_of("cgroup", NULL);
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
