// SPDX-License-Identifier: GPL-2.0
/* Puts the target, and the filters that the kernel can apply, into a struct lockcon_config. */
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "device/target.h"
#include "model/owner.h"

static struct lockcon_array list_of(const UT_array *array)
{
	if (!array)
		return (struct lockcon_array){};
	return (struct lockcon_array){ (uintptr_t)utarray_front(array), utarray_len(array) };
}

/* NULL if cgroup2 is not mounted. The caller frees the path. */
static char *folder_of_cgroup(const char *word)
{
	size_t length;
	char *root = cgroup_mount_point();
	char *folder = root ? formatted("%s/%s", root, cgroup_below_root(word, &length)) : NULL;

	free(root);
	return folder;
}

static int find_cgroup(const char *word, __u64 *id)
{
	char *folder = folder_of_cgroup(word);

	*id = folder ? cgroup_id_at(folder) : 0;
	if (!*id && folder)
		warnx("-G: there is no cgroup %s; create it first, or name one above it", folder);
	else if (!*id)
		warnx("-G needs cgroups of version 2; mount cgroup2");
	free(folder);
	return *id ? 0 : -1;
}

/* Reads the number on the first line of the file @name, which must begin with @key. */
static bool read_first(const char *folder, const char *name, const char *key, __u64 *value)
{
	char *path = formatted("%s/%s", folder, name), found[32];
	FILE *file = fopen(path, "re");
	bool ok = file && fscanf(file, "%31s %llu", found, value) == 2 && !strcmp(found, key);

	if (file)
		fclose(file);
	free(path);
	return ok;
}

struct cgroup_activity cgroups_activity(const struct filter *filter)
{
	struct cgroup_activity activity = { !filter->cgroups };

	for_each_word(word, filter->cgroups, filter->cgroups_size) {
		char *folder = folder_of_cgroup(word);
		__u64 populated, cpu_time = 0;

		if (!folder || !read_first(folder, "cgroup.events", "populated", &populated) ||
		    populated || !read_first(folder, "cpu.stat", "usage_usec", &cpu_time))
			activity.has_tasks = true;
		activity.cpu_time += cpu_time;
		free(folder);
	}
	return activity;
}

/* Locks are named after the run, so the kernel can apply -L only if every item is an address. */
static __u64 lock_addresses(const struct filter *filter, __u64 *addresses)
{
	__u64 nr = 0;

	for_each_word(word, filter->locks, filter->locks_size) {
		char *end;
		__u64 address = strtoull(word, &end, 16);

		if (*end || address <= UINT32_MAX || nr == LOCKCON_MAX_FILTER)
			return 0;
		addresses[nr++] = address;
	}
	return nr;
}

/* @aim must outlive @config. Says what is wrong and returns -1 if a cgroup cannot be found. */
int target_apply(const struct target *target, const struct filter *filter, struct aim *aim,
		 struct lockcon_config *config)
{
	config->cpus = list_of(target->cpus);
	config->pids = list_of(target->pids ?: target->tids);
	if (config->pids.nr) {
		config->target = target->pids ? LOCKCON_TARGET_PROCESSES : LOCKCON_TARGET_THREADS;
	} else if (!target_is_set(target)) {
		aim->self = getpid();
		config->target = LOCKCON_TARGET_DESCENDANTS;
		config->pids = (struct lockcon_array){ (uintptr_t)&aim->self, 1 };
	}

	config->locks.address = (uintptr_t)aim->locks;
	config->locks.nr = lock_addresses(filter, aim->locks);

	config->cgroups.address = (uintptr_t)aim->cgroups;
	for_each_word(word, filter->cgroups, filter->cgroups_size) {
		if (config->cgroups.nr == LOCKCON_MAX_FILTER) {
			warnx("-G takes at most %d cgroups; name one above them",
			      LOCKCON_MAX_FILTER);
			return -1;
		}
		if (find_cgroup(word, &aim->cgroups[config->cgroups.nr++]))
			return -1;
	}
	return 0;
}

void target_free(struct target *target)
{
	UT_array *lists[] = { target->cpus, target->pids, target->tids };

	for (size_t i = 0; i < sizeof(lists) / sizeof(*lists); i++) {
		if (lists[i])
			utarray_free(lists[i]);
	}
}
