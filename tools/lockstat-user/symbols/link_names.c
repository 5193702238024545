// SPDX-License-Identifier: GPL-2.0
/* Looks up the devices and CPU quotas at the roots of chains, while those still exist. */
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "device/cgroups.h"
#include "symbols/link_names.h"

/* Leaves @name as it is if there is no such @device. */
void name_block_device(__u64 device, char *name, size_t size)
{
	char *path = formatted("/sys/dev/block/%u:%u", major(device), minor(device));
	char target[PATH_MAX] = {};

	if (readlink(path, target, sizeof(target) - 1) > 0)
		snprintf(name, size, "%s", basename(target));
	free(path);
}

/* Whether the cgroup in @folder has a quota of its own, and has ever used it up. */
static bool has_been_throttled(const char *folder)
{
	char *path = formatted("%s/cpu.stat", folder), name[32];
	FILE *file = fopen(path, "re");
	bool throttled = false;
	__u64 value;

	while (file && fscanf(file, "%31s %llu", name, &value) == 2)
		throttled |= value && !strcmp(name, "nr_throttled");
	if (file)
		fclose(file);
	free(path);
	return throttled;
}

/* Sets the quota only if just one cgroup, of the task's and those above it, can have throttled. */
static void find_quota(struct catalog *catalog, struct link *link)
{
	const struct cgroup *cgroup = catalog_cgroup(catalog, link->key.cgroup);
	char *root = cgroup_mount_point(), *path = formatted("%s", cgroup ? cgroup->path : "");
	unsigned int nr_found = 0;

	for (char *end = strchr(path, '\0'); root && end && end > path; end = strrchr(path, '/')) {
		char *folder;

		*end = '\0';
		folder = formatted("%s%s", root, path);
		if (has_been_throttled(folder)) {
			link->quota = nr_found++ ? 0 : cgroup_id_at(folder);
			if (link->quota && !catalog_cgroup(catalog, link->quota))
				catalog_add_cgroup(catalog, link->quota, path);
		}
		free(folder);
	}
	free(path);
	free(root);
}

/* Completes the links after the first *@nr_named, and counts them in. */
void name_links(struct catalog *catalog, __u32 *nr_named)
{
	while (*nr_named < links_nr(&catalog->links)) {
		struct link *link = links_at(&catalog->links, ++*nr_named);

		if (link->device)
			name_block_device(link->device, link->device_name,
					  sizeof(link->device_name));
		if (link->kind == LINK_THROTTLED)
			find_quota(catalog, link);
	}
}
